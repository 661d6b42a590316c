(* TRUSTED. What it means for the code to be right. Nothing here comes from the code.

   Layers count from 1. Units and examples count from 0, as in NumPy, so [sum n f] is
   f 0 + ... + f (n - 1), and the weight from unit p is in column p + 1, written [S p].
   [derivable_pt_lim f 0 d] is the standard library's epsilon-delta definition of f'(0) = d. *)

From Coq Require Import List Arith ZArith Reals String.
From ManualBP Require Import Python.
Import ListNotations.
Open Scope R_scope.

(* Any variant, any depth L, any widths s, any m examples, and any lambda. *)
Inductive hidden := Sigmoid | Tanh | ReLU.
Inductive output := SigmoidEntropy | SoftmaxEntropy | SigmoidSquared | LinearSquared.
Record setting := { hid : hidden; out : output; L : nat; s : nat -> nat; m : nat;
                    X : nat -> nat -> R; Y : nat -> nat -> R; lam : R }.
Definition weights := nat -> nat -> nat -> R. (* by layer, row and column *)

Section Network.
  Variable N : setting.
  Notation L := (L N). Notation s := (s N). Notation m := (m N). Notation K := (s L).

  (* E1 and E2: example n's activations a below layer L, its weighted inputs z, and the outputs. *)
  Definition logistic z := 1 / (1 + exp (- z)).
  Definition g z := match hid N with Sigmoid => logistic z | Tanh => tanh z | ReLU => Rmax z 0 end.
  Definition E1 (Theta : weights) l a k := Theta l k O + sum (s l) (fun p => Theta l k (S p) * a p).
  Fixpoint a Theta n l : nat -> R :=
    match l with O | S O => X N n | S below => fun k => g (E1 Theta below (a Theta n below) k) end.
  Definition z Theta n l := E1 Theta (l - 1) (a Theta n (l - 1)).
  Definition h (z : nat -> R) k :=
    match out N with
    | SigmoidEntropy | SigmoidSquared => logistic (z k)
    | SoftmaxEntropy => exp (z k) / sum K (fun p => exp (z p))
    | LinearSquared => z k
    end.

  (* E3: one output's loss, example n's loss, and the cost. *)
  Definition ell h y :=
    match out N with
    | SigmoidEntropy => - y * ln h - (1 - y) * ln (1 - h)
    | SoftmaxEntropy => - y * ln h
    | SigmoidSquared | LinearSquared => (h - y) ^ 2 / 2
    end.
  Definition loss n z := sum K (fun k => ell (h z k) (Y N n k)).
  Definition squares (Theta : weights) l :=
    sum (s (S l)) (fun k => sum (s l) (fun p => Theta l k (S p) ^ 2)).
  Definition J Theta := 1 / INR m * sum m (fun n => loss n (z Theta n L))
                        + lam N / (2 * INR m) * sum (L - 1) (fun r => squares Theta (S r)).

  (* The hypotheses. The cost needs only the first. *)
  Definition is_network := (2 <= L /\ 1 <= K /\ 1 <= m)%nat.
  Definition no_relu_at_0 Theta := hid N = ReLU ->
    forall n l k, (n < m /\ 2 <= l < L /\ k < s l)%nat -> z Theta n l k <> 0.
  Definition softmax_targets_sum_to_1 := out N = SoftmaxEntropy ->
    forall n, (n < m)%nat -> sum K (Y N n) = 1.

  (* The code's dictionaries. [mat r c f] is the r by c array whose entries are f i j. *)
  Definition layers keys f := Dict (map (fun l => (Z.of_nat l, f l)) keys).
  Definition arrays (W : weights) :=
    layers (seq 1 (L - 1)) (fun l => mat (s (S l)) (S (s l)) (W l)).

  (* The line Theta + t V, and the direction V in which one weight alone moves. *)
  Definition line (Theta V : weights) t : weights := fun l i j => Theta l i j + t * V l i j.
  Definition same i j := if (i =? j)%nat then 1 else 0.
  Definition only l i j : weights := fun r k p => same r l * same k i * same p j.

  (* THE CLAIM. The code returns J and G, and each entry of G is J's derivative by its weight. *)
  Definition returns_the_gradient cost_and_gradient := is_network -> forall Theta, exists G,
    cost_and_gradient (arrays Theta) (mat m (s 1) (X N)) (mat m K (Y N)) (Real (lam N))
      = Some (Real (J Theta), arrays G)
    /\ (no_relu_at_0 Theta -> softmax_targets_sum_to_1 ->
        forall l i j, (1 <= l < L /\ i < s (S l) /\ j <= s l)%nat ->
        derivable_pt_lim (fun t => J (line Theta (only l i j) t)) 0 (G l i j)).

  (* A second claim. C is example n's loss as a function of layer l's z. For layers L down to 2,
     and no other, [backward] returns a delta, and each entry is a derivative of C. *)
  Fixpoint rest Theta n steps l z :=
    match steps with
    | O => loss n z
    | S more => rest Theta n more (S l) (E1 Theta l (fun p => g (z p)))
    end.
  Definition C Theta n l := rest Theta n (L - l) l.
  Definition returns_the_deltas (forward : value -> value -> option (value * value)) backward :=
    is_network -> forall Theta, exists zs activations delta (Deltas : value),
    forward (arrays Theta) (mat m (s 1) (X N)) = Some (zs, activations)
    /\ backward (arrays Theta) activations (mat m K (Y N))
      = Some (layers (rev (seq 2 (L - 1))) (fun l => mat m (s l) (delta l)), Deltas)
    /\ (no_relu_at_0 Theta -> softmax_targets_sum_to_1 ->
        forall l n j, (2 <= l <= L /\ n < m /\ j < s l)%nat -> derivable_pt_lim
          (fun t => C Theta n l (fun k => z Theta n l k + t * same k j)) 0 (delta l n j)).

  (* The variant's key in the table UNITS of variants.py. *)
  Definition key : list string :=
    (match hid N with Sigmoid => "sigmoid" | Tanh => "tanh" | ReLU => "relu" end ::
     match out N with
     | SigmoidEntropy => ["sigmoid"; "cross_entropy"] | SigmoidSquared => ["sigmoid"; "squared"]
     | SoftmaxEntropy => ["softmax"; "cross_entropy"] | LinearSquared => ["linear"; "squared"]
     end)%string.
End Network.
