(* TRUSTED. What Python, NumPy and primitives.py do, with real numbers for floats.

   Each operation returns [Some] result, or [None] where Python raises an error, NumPy gives
   inf or nan, or this file does not say. The theorem shows that the code never meets [None]. *)

From Coq Require Import List Arith ZArith Bool.
From Coq Require Import Reals.
Import ListNotations.
Open Scope R_scope.

(* Matrices and values *)

(* f 0 + ... + f (n - 1) *)
Fixpoint sum (n : nat) (f : nat -> R) : R := match n with O => 0 | S k => sum k f + f k end.

(* The largest of f 0, ..., f n *)
Fixpoint largest (n : nat) (f : nat -> R) : R :=
  match n with O => f O | S k => Rmax (largest k f) (f n) end.

Record matrix := { rows : nat; cols : nat; entries : list (list R) }.

Definition entry (A : matrix) (i j : nat) : R := nth j (nth i (entries A) []) 0.

Definition table (r c : nat) (f : nat -> nat -> R) : matrix :=
  {| rows := r; cols := c; entries := map (fun i => map (f i) (seq 0 c)) (seq 0 r) |}.

Inductive value :=
  | Int (n : Z)
  | Real (x : R)
  | Bool (b : bool)
  | Matrix (A : matrix)
  | Vector (A : matrix) (* an array with one axis, kept as one row *)
  | Mask (A : matrix) (* a matrix of booleans, kept as 0 and 1 *)
  | Range (items : list Z)
  | Dict (items : list (Z * value)). (* in the order of insertion *)

Definition int (n : nat) : value := Int (Z.of_nat n).
Definition mat (r c : nat) (f : nat -> nat -> R) : value := Matrix (table r c f).

(* Control: a [None] anywhere stops the program, even if its value would not be used *)

Definition bind {A B} (x : option A) (rest : A -> option B) : option B :=
  match x with Some v => rest v | None => None end.
Notation "' x <- e ;; rest" := (bind e (fun x => rest))
  (at level 61, x pattern, e at next level, right associativity).

(* f<(x, y)> works out x and y, and calls f. *)
Definition pass {A B} (f : option (A -> B)) (x : option A) : option B :=
  'f <- f ;; 'x <- x ;; Some (f x).
Definition call {A} (f : option (option A)) : option A := 'result <- f ;; result.
Notation "f <( x , .. , y )>" := (call (pass .. (pass (Some f) x) .. y)) (at level 9).

Definition tuple {A B} (x : A) (y : B) := Some (x, y).

Definition branch {A} (yes no : option A) (test : value) : option A :=
  match test with Bool true => yes | Bool false => no | _ => None end.

Fixpoint repeat {A} (body : value -> A -> option A) (items : list Z) (state : A) : option A :=
  match items with [] => Some state | n :: rest => bind (body (Int n) state) (repeat body rest) end.

Definition loop {A} (body : value -> A -> option A) (over : value) (state : A) : option A :=
  match over with
  | Range items => repeat body items state
  | Dict items => repeat body (map fst items) state
  | _ => None
  end.

Definition range (start stop step : value) : option value :=
  let below n := map Z.of_nat (seq 0 (Z.to_nat n)) in
  match start, stop, step with
  | Int a, Int b, Int 1 => Some (Range (map (Z.add a) (below (b - a)%Z)))
  | Int a, Int b, Int (-1) => Some (Range (map (Z.sub a) (below (a - b)%Z)))
  | _, _, _ => None
  end.

(* Dictionaries *)

Definition get (d key : value) : option value :=
  match d, key with
  | Dict items, Int k => option_map snd (find (fun item => Z.eqb (fst item) k) items)
  | _, _ => None
  end.

(* For a new key only. *)
Definition set (d key v : value) : option value :=
  match d, key, get d key with
  | Dict items, Int k, None => Some (Dict (items ++ [(k, v)]))
  | _, _, _ => None
  end.

Definition len (x : value) : option value :=
  match x with
  | Dict items => Some (int (length items))
  | Matrix A => Some (int (rows A))
  | _ => None
  end.

(* Arithmetic, with NumPy's broadcasting: an axis of length 1 stretches to fit the other *)

Definition as_real (x : value) : option R :=
  match x with Int n => Some (IZR n) | Real x => Some x | _ => None end.

Definition as_matrix (x : value) : option matrix :=
  match x with
  | Matrix A | Vector A | Mask A => Some A
  | _ => 'x <- as_real x ;; Some (table 1 1 (fun _ _ => x))
  end.

Definition fit (a b : nat) : option nat :=
  if (a =? b)%nat || (b =? 1)%nat then Some a else if (a =? 1)%nat then Some b else None.

Definition stretched (A : matrix) (i j : nat) : R :=
  entry A (if (rows A =? 1)%nat then O else i) (if (cols A =? 1)%nat then O else j).

Definition broadcast (f : R -> R -> R) (x y : value) : option value :=
  match x, y with
  | Matrix _, _ | _, Matrix _ =>
      'A <- as_matrix x ;; 'B <- as_matrix y ;;
      'r <- fit (rows A) (rows B) ;; 'c <- fit (cols A) (cols B) ;;
      Some (mat r c (fun i j => f (stretched A i j) (stretched B i j)))
  | _, _ => 'x <- as_real x ;; 'y <- as_real y ;; Some (Real (f x y))
  end.

Definition arithmetic (whole : Z -> Z -> Z) (real : R -> R -> R) (x y : value) : option value :=
  match x, y with Int a, Int b => Some (Int (whole a b)) | _, _ => broadcast real x y end.

Definition entrywise (f : R -> R) (x : value) : option value :=
  match x with
  | Matrix A => Some (mat (rows A) (cols A) (fun i j => f (entry A i j)))
  | _ => None
  end.

(* A comparison lists the outcomes that make it true, so <= is [Lt; Eq]. *)
Definition order (x y : R) := if Rlt_dec x y then Lt else if Rlt_dec y x then Gt else Eq.
Definition among (outcomes : list comparison) (outcome : comparison) : bool :=
  existsb (fun c => match c, outcome with Lt, Lt | Eq, Eq | Gt, Gt => true | _, _ => false end)
    outcomes.

Definition compare (outcomes : list comparison) (x y : value) : option value :=
  match x, y with
  | Int a, Int b => Some (Bool (among outcomes (a ?= b)%Z))
  | _, _ =>
      'result <- broadcast (fun x y => if among outcomes (order x y) then 1 else 0) x y ;;
      match result with Matrix A => Some (Mask A) | _ => None end
  end.

(* The result, if every entry of x compares with the bound in one of these ways. *)
Definition provided (x : value) outcomes (bound : R) (result : option value) : option value :=
  'A <- as_matrix x ;;
  if forallb (forallb (fun x => among outcomes (order x bound))) (entries A) then result else None.

Definition add := arithmetic Z.add Rplus.
Definition sub := arithmetic Z.sub Rminus.
Definition mul := arithmetic Z.mul Rmult.
Definition div x y := provided y [Lt; Gt] 0 (broadcast Rdiv x y).
Definition neg x := match x with Int n => Some (Int (- n)) | _ => entrywise Ropp x end.
Definition abs := entrywise Rabs.
Definition power x n :=
  match n with Int (Zpos n) => entrywise (fun x => x ^ Pos.to_nat n) x | _ => None end.

(* A @ B, A.T, A[:, k] and A[:, k:] *)

Definition matmul (x y : value) : option value :=
  match x, y with
  | Matrix A, Matrix B =>
      let product i j := sum (cols A) (fun k => entry A i k * entry B k j) in
      if (cols A =? rows B)%nat then Some (mat (rows A) (cols B) product) else None
  | _, _ => None
  end.

Definition on_matrix (f : nat -> nat -> (nat -> nat -> R) -> option value) (x : value) :=
  match x with Matrix A => f (rows A) (cols A) (entry A) | _ => None end.

Definition transpose := on_matrix (fun r c a => Some (mat c r (fun i j => a j i))).
Definition column (k : nat) := on_matrix (fun r c a =>
  if (k <? c)%nat then Some (Vector (table 1 r (fun _ i => a i k))) else None).
Definition columns_from (k : nat) := on_matrix (fun r c a =>
  Some (mat r (c - k) (fun i j => a i (k + j)%nat))).

(* The names of primitives.py *)

Module primitives.
  Definition exp := entrywise exp.
  Definition tanh := entrywise tanh.
  Definition log x := provided x [Gt] 0 (entrywise ln x).
  Definition log1p x := provided x [Gt] (-1) (entrywise (fun x => ln (1 + x)) x).
  Definition maximum x y := match x with Matrix _ => broadcast Rmax x y | _ => None end.
  Definition total := on_matrix (fun r c a => Some (Real (sum r (fun i => sum c (a i))))).
  Definition row_sum := on_matrix (fun r c a => Some (mat r 1 (fun i _ => sum c (a i)))).
  Definition row_max := on_matrix (fun r c a =>
    if (0 <? c)%nat then Some (mat r 1 (fun i _ => largest (c - 1) (a i))) else None).
  Definition zero_bias := on_matrix (fun r c a =>
    if (0 <? c)%nat then Some (mat r c (fun i j => if (j =? 0)%nat then 0 else a i j)) else None).
  Definition hstack (both : value * value) : option value :=
    match both with
    | (Matrix A, Matrix B) =>
        let joined i j := if (j <? cols A)%nat then entry A i j else entry B i (j - cols A) in
        if (rows A =? rows B)%nat then Some (mat (rows A) (cols A + cols B) joined) else None
    | _ => None
    end.
End primitives.
