// Numbers as text, as numerals.py writes them.
const DIGITS = 4, FLOAT_DIGITS = 15, PLAIN = [1e-4, 1e6];

function brief(x, significant) {
  x = Number((x * (1 + 10 ** -(significant + 8))).toPrecision(significant));
  const plain = x === 0 || (PLAIN[0] <= Math.abs(x) && Math.abs(x) < PLAIN[1]);
  return (plain ? String(x) : x.toExponential()).replace("+", "").replaceAll("-", "−");
}

function decimal(x, digits = DIGITS) {
  const size = Math.abs(x);
  const whole = 1 <= size && size < PLAIN[1] ? String(Math.trunc(size)).length : 0;
  return brief(x, Math.min(digits + whole, FLOAT_DIGITS));
}

// A number as someone typed it: its value, the worth of its last digit, and its significant digits.
function typed(text) {
  const plain = text.trim().replace(/[−–]/g, "-").replace(",", ".");
  const parts = /^[-+]?(?=\.?\d)(\d*)\.?(\d*)(?:e([-+]?\d+))?$/i.exec(plain);
  if (!parts || !Number.isFinite(Number(plain))) return null;
  const [, whole, decimals, exponent = 0] = parts;
  const significant = (whole + decimals).replace(/^0+/, "").length;
  return { value: Number(plain), unit: 10 ** (exponent - decimals.length), significant };
}
