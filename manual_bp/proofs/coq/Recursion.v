(* The backward pass as mathematics, and the algebra that the two halves of the proof share.
   Evaluation.v shows that the code computes these numbers, and Calculus.v that they are
   derivatives. *)

From Coq Require Import Arith Reals Lia Lra.
From ManualBP Require Import Python Statement.
Open Scope R_scope.

Section Recursion.
  Variables (N : setting) (Theta : weights).
  Notation L := (L N). Notation s := (s N). Notation a := (a N Theta).

  (* g'(z), from a = g(z) *)
  Definition E4 a :=
    match hid N with
    | Sigmoid => a * (1 - a)
    | Tanh => 1 - a * a
    | ReLU => if Rlt_dec 0 a then 1 else 0
    end.

  Definition E5 h y := match out N with SigmoidSquared => (h - y) * (h * (1 - h)) | _ => h - y end.

  Definition E6 n l (above : nat -> R) j :=
    sum (s (S l)) (fun k => above k * Theta l k (S j)) * E4 (a n l j).

  Fixpoint back n steps l : nat -> R :=
    match steps with
    | O => fun k => E5 (h N (z N Theta n L) k) (Y N n k)
    | S more => E6 n l (back n more (S l))
    end.
  Definition delta_hat n l := back n (L - l) l.

  Definition with_bias (a : nat -> R) j := match j with O => 1 | S p => a p end.
  Definition E7 l i j := sum (m N) (fun n => delta_hat n (S l) i * with_bias (a n l) j).
  Definition E8 l i j := (E7 l i j + lam N * (if (j =? 0)%nat then 0 else Theta l i j)) / INR (m N).

  Lemma delta_hat_last n k : delta_hat n L k = E5 (h N (z N Theta n L) k) (Y N n k).
  Proof. unfold delta_hat. now rewrite Nat.sub_diag. Qed.

  Lemma delta_hat_hidden n l : (l < L)%nat -> delta_hat n l = E6 n l (delta_hat n (S l)).
  Proof. intro. unfold delta_hat. now replace (L - l)%nat with (S (L - S l)) by lia. Qed.

  Lemma z_above n l : z N Theta n (S l) = E1 N Theta l (a n l).
  Proof. unfold z. now replace (S l - 1)%nat with l by lia. Qed.

  Lemma a_hidden n l : (2 <= l)%nat -> a n l = fun k => g N (z N Theta n l k).
  Proof. intro. now destruct l as [|[|l]]; try lia. Qed.
End Recursion.

(* Finite sums *)

Lemma sum_ext n f g : (forall k, (k < n)%nat -> f k = g k) -> sum n f = sum n g.
Proof. induction n; intro H; simpl; [easy|]. rewrite IHn, H; auto. Qed.

Lemma sum_plus n f g : sum n (fun k => f k + g k) = sum n f + sum n g.
Proof. induction n; simpl; lra. Qed.

Lemma sum_left n c f : c * sum n f = sum n (fun k => c * f k).
Proof. induction n; simpl; lra. Qed.

Lemma sum_right n c f : sum n f * c = sum n (fun k => f k * c).
Proof. induction n; simpl; lra. Qed.

Lemma sum_zero n f : (forall k, (k < n)%nat -> f k = 0) -> sum n f = 0.
Proof. induction n; intro H; simpl; [easy|]. rewrite IHn, H; auto; lra. Qed.

Lemma sum_swap n m f : sum n (fun i => sum m (f i)) = sum m (fun j => sum n (fun i => f i j)).
Proof. induction n; simpl; [now rewrite sum_zero|]. now rewrite IHn, sum_plus. Qed.

Lemma sum_first n f : sum (S n) f = f O + sum n (fun k => f (S k)).
Proof. induction n; simpl in *; lra. Qed.

Lemma sum_one n j f : (j < n)%nat -> (forall k, k <> j -> f k = 0) -> sum n f = f j.
Proof.
  induction n; intros Hj H; simpl; [lia|]. destruct (Nat.eq_dec n j) as [->|].
  - rewrite sum_zero; [lra|]. intros. apply H. lia.
  - rewrite IHn, (H n); auto; lra || lia.
Qed.

Lemma same_yes i : same i i = 1.
Proof. unfold same. now rewrite Nat.eqb_refl. Qed.

Lemma same_no i j : i <> j -> same i j = 0.
Proof. unfold same. now destruct (Nat.eqb_spec i j). Qed.

(* The logarithms of the sigmoid and the softmax *)

Lemma sum_exp_pos n f : (1 <= n)%nat -> 0 < sum n (fun k => exp (f k)).
Proof. induction 1; simpl; [pose proof (exp_pos (f O)) | pose proof (exp_pos (f m))]; lra. Qed.

Lemma ln_quotient x y : 0 < x -> 0 < y -> ln (x / y) = ln x - ln y.
Proof. intros. unfold Rdiv. rewrite ln_mult, ln_Rinv; auto using Rinv_0_lt_compat. Qed.

Lemma ln_logistic z : ln (logistic z) = - ln (1 + exp (- z)).
Proof. pose proof (exp_pos (- z)). unfold logistic. rewrite ln_quotient, ln_1; lra. Qed.

Lemma ln_one_minus_logistic z : ln (1 - logistic z) = - ln (1 + exp z).
Proof.
  replace (1 - logistic z) with (logistic (- z)); [now rewrite ln_logistic, Ropp_involutive|].
  pose proof (exp_pos z). unfold logistic. rewrite Ropp_involutive, exp_Ropp. field. lra.
Qed.

Lemma ln_softmax n z k : (1 <= n)%nat ->
  ln (exp (z k) / sum n (fun p => exp (z p))) = z k - ln (sum n (fun p => exp (z p))).
Proof. intro. rewrite ln_quotient, ln_exp; auto using exp_pos, sum_exp_pos. Qed.
