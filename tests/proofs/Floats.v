(* Stands in for the library of real numbers, so that Coq can run the translated code. *)

From Coq Require Import ZArith.
From Coq Require Floats Uint63.
Import Floats.

Definition R := float.
Definition IZR (n : Z) : R :=
  let size := of_uint63 (Uint63.of_Z (Z.abs n)) in if (n <? 0)%Z then (- size)%float else size.
Definition Rplus := PrimFloat.add.
Definition Rminus := PrimFloat.sub.
Definition Rmult := PrimFloat.mul.
Definition Rdiv := PrimFloat.div.
Definition Ropp := PrimFloat.opp.
Definition Rabs := PrimFloat.abs.
Definition Rlt_dec := PrimFloat.ltb.
Definition Rmax x y : R := if Rlt_dec x y then y else x.

Local Open Scope float_scope.

Fixpoint pow (x : R) (n : nat) : R := match n with O => 1 | S k => x * pow x k end.

(* Taylor's series, whose terms are all positive. 150 of them serve up to 50. *)
Fixpoint series (x k : R) (terms : nat) : R :=
  match terms with O => 1 | S n => 1 + x / k * series x (k + 1) n end.
Definition exp (x : R) : R := if x <? 0 then 1 / series (- x) 1 150 else series x 1 150.
Definition tanh (x : R) : R := 1 - 2 / (exp (2 * x) + 1).

(* Halley's method. The code takes logarithms only of numbers from 1 to the number of outputs. *)
Definition ln (x : R) : R := Nat.iter 8 (fun y => let e := exp y in y + 2 * (x - e) / (x + e)) 0.

Declare Scope R_scope.
Bind Scope R_scope with R.
Notation "0" := (IZR 0) : R_scope.
Notation "1" := (IZR 1) : R_scope.
Notation "- 1" := (IZR (-1)) : R_scope.
Infix "+" := Rplus : R_scope.
Infix "*" := Rmult : R_scope.
Infix "^" := pow : R_scope.
