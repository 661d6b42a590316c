"""Spanish names, in a class that updates itself. Nothing starts training."""

import numpy as np


class RedNeuronal:
    def __init__(self, entradas, ocultas, salidas, tasa=0.1):
        azar = np.random.default_rng(0)
        self.pesos_ocultos = azar.normal(size=(entradas, ocultas))
        self.sesgo_oculto = np.zeros(ocultas)
        self.pesos_salida = azar.normal(size=(ocultas, salidas))
        self.sesgo_salida = np.zeros(salidas)
        self.tasa = tasa

    def predecir(self, datos):
        self.activación = np.tanh(datos @ self.pesos_ocultos + self.sesgo_oculto)
        return 1 / (1 + np.exp(-(self.activación @ self.pesos_salida + self.sesgo_salida)))

    def entrenar(self, datos, objetivos, épocas=500):
        for _ in range(épocas):
            salida = self.predecir(datos)
            δ_salida = (salida - objetivos) * salida * (1 - salida)
            δ_oculta = δ_salida @ self.pesos_salida.T * (1 - self.activación**2)
            self.pesos_salida -= self.tasa * self.activación.T @ δ_salida
            self.sesgo_salida -= self.tasa * δ_salida.sum(axis=0)
            self.pesos_ocultos -= self.tasa * datos.T @ δ_oculta
            self.sesgo_oculto -= self.tasa * δ_oculta.sum(axis=0)
