(* The translated code, run on a network of any size, returns E3 and the numbers of Recursion.v.
   Each function f, translated as f', has the lemma f_. No derivative appears here. *)

From Coq Require Import List Arith Reals Lia Lra.
From ManualBP Require Import Python Statement Recursion Rules Code.
Import ListNotations.
Open Scope R_scope.

Local Ltac entries := apply mat_ext; intros; cbn [INR].

(* Units *)

Lemma sigmoid_ r c z : sigmoid' (mat r c z) = Some (mat r c (fun n k => logistic (z n k))).
Proof. unfold sigmoid'. run. reflexivity. Qed.

Lemma softplus_ r c z : softplus' (mat r c z) = Some (mat r c (fun n k => ln (1 + exp (z n k)))).
Proof.
  unfold softplus'. run. entries. generalize (z i j). intro x. pose proof (exp_pos x).
  destruct (Rle_dec x 0).
  - rewrite Rmax_right, Rabs_left1, Ropp_involutive; lra.
  - rewrite Rmax_left, Rabs_right, exp_Ropp by lra.
    replace (1 + / exp x) with ((1 + exp x) / exp x) by (field; lra).
    rewrite ln_quotient, ln_exp; lra.
Qed.

Lemma squared_ r c h y :
  squared' (mat r c h) (mat r c y) = Some (mat r c (fun n k => (h n k - y n k) ^ 2 / 2)).
Proof. unfold squared'. run. entries. field. Qed.

Lemma sigmoid_slope_ r c a :
  sigmoid_slope' (mat r c a) = Some (mat r c (fun n k => a n k * (1 - a n k))).
Proof. unfold sigmoid_slope'. run. entries. ring. Qed.

Local Hint Resolve sigmoid_ softplus_ squared_ sigmoid_slope_ : python.

Lemma shift_cancels K z c k : (1 <= K)%nat ->
  exp (z k - c) / sum K (fun p => exp (z p - c)) = exp (z k) / sum K (fun p => exp (z p)).
Proof.
  intro HK. pose proof (sum_exp_pos K z HK). pose proof (exp_pos (- c)). unfold Rminus.
  rewrite exp_plus, (sum_ext _ _ _ (fun p _ => exp_plus _ _)), <- sum_right. field. lra.
Qed.

Definition slopes N r c f := match hid N with ReLU => Mask (table r c f) | _ => mat r c f end.

Record implements N units := {
  g_ r c z : g_of units (mat r c z) = Some (mat r c (fun n k => g N (z n k)));
  slope_ r c a : slope_of units (mat r c a) = Some (slopes N r c (fun n k => E4 N (a n k)));
  output_ r z :
    output_of units (mat r (s N (L N)) z) = Some (mat r (s N (L N)) (fun n => h N (z n)));
  loss_ r z y : loss_of units (mat r (s N (L N)) z) (mat r (s N (L N)) y)
    = Some (mat r (s N (L N)) (fun n k => ell N (h N (z n) k) (y n k)));
  delta_ r c a y :
    delta_of units (mat r c a) (mat r c y) = Some (mat r c (fun n k => E5 N (a n k) (y n k)))
}.

Lemma softmax_ r c z : (1 <= c)%nat ->
  softmax' (mat r c z) = Some (mat r c (fun n k => exp (z n k) / sum c (fun p => exp (z n p)))).
Proof. intro. unfold softmax'. run. entries. now apply (shift_cancels c (z i)). Qed.

Lemma softmax_cross_entropy_ r c z y : (1 <= c)%nat ->
  softmax_cross_entropy' (mat r c z) (mat r c y)
  = Some (mat r c (fun n k => - y n k * ln (exp (z n k) / sum c (fun p => exp (z n p))))).
Proof.
  intro. unfold softmax_cross_entropy'. run. entries. set (top := largest _ _).
  rewrite <- (shift_cancels c (z i) top), (ln_softmax c (fun p => z i p - top)) by easy. ring.
Qed.

Lemma cross_entropy_ r c z y : cross_entropy' (mat r c z) (mat r c y) = Some (mat r c
  (fun n k => - y n k * ln (logistic (z n k)) - (1 - y n k) * ln (1 - logistic (z n k)))).
Proof. unfold cross_entropy'. run. entries. rewrite ln_logistic, ln_one_minus_logistic. ring. Qed.

Lemma sigmoid_squared_ r c z y : sigmoid_squared' (mat r c z) (mat r c y)
  = Some (mat r c (fun n k => (logistic (z n k) - y n k) ^ 2 / 2)).
Proof. unfold sigmoid_squared'. run. reflexivity. Qed.

Lemma output_delta_ r c a y :
  output_delta' (mat r c a) (mat r c y) = Some (mat r c (fun n k => a n k - y n k)).
Proof. unfold output_delta'. run. entries. ring. Qed.

Lemma sigmoid_squared_delta_ r c a y : sigmoid_squared_delta' (mat r c a) (mat r c y)
  = Some (mat r c (fun n k => (a n k - y n k) * (a n k * (1 - a n k)))).
Proof. unfold sigmoid_squared_delta'. run. entries. ring. Qed.

Lemma linear_ z : linear' z = Some z.
Proof. reflexivity. Qed.

Lemma tanh_ r c z : primitives.tanh (mat r c z) = Some (mat r c (fun n k => tanh (z n k))).
Proof. apply entrywise_mat. Qed.

Lemma tanh_slope_ r c a : tanh_slope' (mat r c a) = Some (mat r c (fun n k => 1 - a n k * a n k)).
Proof. unfold tanh_slope'. run. entries. ring. Qed.

Lemma relu_ r c z : relu' (mat r c z) = Some (mat r c (fun n k => Rmax (z n k) 0)).
Proof. unfold relu'. run. reflexivity. Qed.

Lemma relu_slope_ r c a :
  relu_slope' (mat r c a) = Some (Mask (table r c (fun n k => if Rlt_dec 0 (a n k) then 1 else 0))).
Proof. unfold relu_slope'. run. reflexivity. Qed.

Local Hint Resolve softmax_ softmax_cross_entropy_ cross_entropy_ sigmoid_squared_ output_delta_
  sigmoid_squared_delta_ linear_ tanh_ tanh_slope_ relu_ relu_slope_ : python.

Lemma UNITS_ N : exists units, In (key N, units) UNITS /\ (is_network N -> implements N units).
Proof.
  unfold key. destruct (hid N) eqn:Hhid, (out N) eqn:Hout;
    (eexists; split; [repeat (apply in_eq || apply in_cons)|]);
    intros (_ & HK & _); split; intros;
    unfold slopes, g, E4, h, ell, E5; rewrite ?Hhid, ?Hout;
    cbn [g_of slope_of output_of loss_of delta_of]; run; reflexivity.
Qed.

(* One layer *)

Lemma tilde_ r c w : tilde' (mat r (S c) w) = Some (mat r c (fun k p => w k (S p))).
Proof. unfold tilde'. run. reflexivity. Qed.
Local Hint Resolve tilde_ : python.

Lemma affine_ m r c w a : affine' (mat r (S c) w) (mat m c a)
  = Some (mat m r (fun n k => w k O + sum c (fun p => w k (S p) * a n p))).
Proof. unfold affine'. run. entries. rewrite Rplus_comm. f_equal. apply sum_ext. intros. ring. Qed.

Lemma hidden_delta_ N m r c w d f : hidden_delta' (mat r (S c) w) (mat m r d) (slopes N m c f)
  = Some (mat m c (fun n j => sum r (fun k => d n k * w k (S j)) * f n j)).
Proof. unfold hidden_delta', slopes. destruct (hid N); run; entries; ring. Qed.

Lemma accumulate_ m r c d a : accumulate' (mat m r d) (mat m c a)
  = Some (mat r (S c) (fun i j => sum m (fun n => d n i * with_bias (a n) j))).
Proof. unfold accumulate'. run. entries. destruct j; apply sum_ext; intros; simpl; ring. Qed.

Lemma penalty_ r c w lam : penalty' (mat r (S c) w) (Real lam)
  = Some (Real (lam / 2 * sum r (fun k => sum c (fun p => w k (S p) ^ 2)))).
Proof. unfold penalty'. run. f_equal. cbn [INR]. field. Qed.

Lemma gradient_ r c D w lam m : (1 <= m)%nat ->
  gradient' (mat r (S c) D) (mat r (S c) w) (Real lam) (int m)
  = Some (mat r (S c) (fun i j => (D i j + lam * (if (j =? 0)%nat then 0 else w i j)) / INR m)).
Proof. intro. unfold gradient'. run. entries. field. apply not_0_INR. lia. Qed.

Local Hint Resolve affine_ hidden_delta_ accumulate_ penalty_ gradient_ : python.

(* All the layers *)

Section Loops.
  (* There are D matrices of weights. Layer L is the last. *)
  Variables (N : setting) (units : Units) (Theta : weights) (D : nat).
  Hypotheses (depth : L N = S D) (some_weights : (1 <= D)%nat) (examples : (1 <= m N)%nat)
             (right_units : implements N units).
  Notation s := (s N). Notation m := (m N). Notation L := (S D).

  Definition activation n l := if (l <? L)%nat then a N Theta n l else h N (z N Theta n L).

  Lemma hidden_activation n l : (l < L)%nat -> activation n l = a N Theta n l.
  Proof. unfold activation. now intros ->%Nat.ltb_lt. Qed.

  Lemma last_activation n l : l = L -> activation n l = h N (z N Theta n l).
  Proof. intros ->. unfold activation. now rewrite Nat.ltb_irrefl. Qed.

  Notation zs := (fun l => mat m (s l) (fun n => z N Theta n l)).
  Notation activations := (fun l => mat m (s l) (fun n => activation n l)).
  Notation deltas := (fun l => mat m (s l) (fun n => delta_hat N Theta n l)).
  Notation shaped G := (fun l => mat (s (S l)) (S (s l)) (G l)).
  Notation Thetas := (layers (seq 1 D) (shaped Theta)).
  Notation Xs := (mat m (s 1) (X N)). Notation Ys := (mat m (s L) (Y N)).

  Lemma forward_ :
    forward' Thetas Xs units = Some (layers (seq 2 D) zs, layers (seq 1 L) activations).
  Proof.
    destruct right_units as [g_ _ output_ _ _]. rewrite depth in output_. unfold forward'.
    run with first [apply (set_up 1 0 activations)
                   | rounds (fun i => (layers (seq 1 (S i)) activations, layers (seq 2 i) zs, tt))].
    - reflexivity.
    - entries. now rewrite hidden_activation by lia.
    - reflexivity.
    - intros i Hi. cbn [Nat.add].
      assert (S (S i) < L \/ S i = D)%nat as [Hl | Hl] by lia; [| rewrite <- Hl in output_];
        run with apply set_up.
      all: try reflexivity; entries.
      all: now rewrite ?last_activation, ?hidden_activation by lia.
    - now replace (S L - 2)%nat with D by lia.
  Qed.

  (* After i rounds there are i Deltas and i + 1 deltas, but the last round adds no delta. *)
  Lemma backward_ : backward' Thetas (layers (seq 1 L) activations) Ys units
    = Some (layers (rev (seq 2 D)) deltas, layers (rev (seq 1 D)) (shaped (E7 N Theta))).
  Proof.
    destruct right_units as [_ slope_ _ _ delta_]. unfold backward'.
    run with first [apply (set_down (S L) 0 deltas) | rounds (fun i =>
      (layers (rev (seq (L - i) i)) (shaped (E7 N Theta)),
       layers (rev (seq (L - min i (D - 1)) (S (min i (D - 1))))) deltas, tt))].
    - reflexivity.
    - entries. now rewrite last_activation, <- depth, delta_hat_last by easy.
    - reflexivity.
    - intros i Hi. change (L - S i)%nat with (D - i)%nat.
      replace (min i (D - 1)) with i by lia. replace (L - i)%nat with (S (D - i)) by lia.
      remember (D - i)%nat as l. assert (1 < l \/ l = 1)%nat as [] by lia; run with apply set_down.
      all: try reflexivity.
      + entries. now apply sum_ext; intros; rewrite hidden_activation by lia.
      + entries. now rewrite hidden_activation, (delta_hat_hidden _ _ _ l) by lia.
      + do 5 f_equal; lia.
      + entries. now apply sum_ext; intros; rewrite hidden_activation by lia.
      + do 5 f_equal; lia.
    - do 4 f_equal; lia.
  Qed.

  Lemma cost_ loss : cost' (Real loss) Thetas (Real (lam N)) (int m)
    = Some (Real ((loss + lam N / 2 * sum D (fun r => squares N Theta (S r))) / INR m)).
  Proof.
    unfold cost'.
    run with rounds (fun i =>
      (Real (loss + lam N / 2 * sum i (fun r => squares N Theta (S r))), tt)).
    - do 2 f_equal. simpl. ring.
    - intros i Hi. cbn [Nat.add]. run. do 2 f_equal. cbn [sum]. unfold squares. ring.
    - now replace (L - 1)%nat with D by lia.
  Qed.

  Local Hint Resolve forward_ backward_ cost_ : python.

  Lemma backprop_ : backprop' Thetas Xs Ys units = Some (
    Real (sum m (fun n => loss N n (z N Theta n L))), layers (rev (seq 1 D)) (shaped (E7 N Theta))).
  Proof.
    destruct right_units as [_ _ _ loss_ _]. unfold backprop', loss. rewrite depth in *.
    run. reflexivity.
  Qed.

  Local Hint Resolve backprop_ : python.

  Lemma cost_and_gradient_ : cost_and_gradient' Thetas Xs Ys (Real (lam N)) units
    = Some (Real (J N Theta), layers (seq 1 D) (shaped (E8 N Theta))).
  Proof.
    unfold cost_and_gradient'. run with rounds (fun i => layers (seq 1 i) (shaped (E8 N Theta))).
    - reflexivity.
    - intros i Hi. run with apply set_up; reflexivity.
    - do 2 f_equal. unfold J. rewrite depth. replace (L - 1)%nat with D by lia.
      field. apply not_0_INR. lia.
  Qed.
End Loops.
