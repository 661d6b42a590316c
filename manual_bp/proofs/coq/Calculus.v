(* The recursion gives the derivatives. docs/derivation.md has this proof for the blackboard.

   Everything moves with one variable t, so the only chain rule needed is that of one variable,
   which Coquelicot proves. This file knows nothing of the code. *)

From Coq Require Import Arith Reals Lia Lra FunctionalExtensionality.
From Coquelicot Require Import Hierarchy Derive AutoDerive.
From ManualBP Require Import Python Statement Recursion.
Open Scope R_scope.

(* At t = 0, f has the value x and the derivative v. *)
Definition moves (f : R -> R) (x v : R) := f 0 = x /\ derivable_pt_lim f 0 v.

Lemma moves_as f x v x' v' : moves f x v -> x = x' -> v = v' -> moves f x' v'.
Proof. now intros H <- <-. Qed.

Lemma moves_ext f f' x v : (forall t, f' t = f t) -> moves f x v -> moves f' x v.
Proof. intro H. now rewrite (functional_extensionality f' f H). Qed.

Lemma moves_const c : moves (fun _ => c) c 0.
Proof. split; [easy | apply derivable_pt_lim_const]. Qed.

Lemma moves_plus f g x y v w :
  moves f x v -> moves g y w -> moves (fun t => f t + g t) (x + y) (v + w).
Proof. intros [<- F] [<- G]. split; [easy | now apply derivable_pt_lim_plus]. Qed.

Lemma moves_mult f g x y v w :
  moves f x v -> moves g y w -> moves (fun t => f t * g t) (x * y) (v * y + x * w).
Proof. intros [<- F] [<- G]. split; [easy | now apply derivable_pt_lim_mult]. Qed.

Lemma chain_rule (g : R -> R) d f x v :
  is_derive g x d -> moves f x v -> moves (fun t => g (f t)) (g x) (d * v).
Proof. intros G%is_derive_Reals [<- F]. split; [easy | now apply (derivable_pt_lim_comp f g)]. Qed.

Lemma moves_line x v : moves (fun t => x + t * v) x v.
Proof. split; [ring|]. apply is_derive_Reals. auto_derive; [easy | ring]. Qed.

Lemma moves_sum n f x v : (forall k, (k < n)%nat -> moves (fun t => f t k) (x k) (v k)) ->
  moves (fun t => sum n (f t)) (sum n x) (sum n v).
Proof. induction n; intro H; simpl; [apply moves_const | apply moves_plus; auto]. Qed.

(* E4, for the three activations *)

Lemma logistic_slope z : is_derive logistic z (logistic z * (1 - logistic z)).
Proof. pose proof (exp_pos (- z)). unfold logistic. auto_derive; [lra | field; lra]. Qed.

Lemma tanh_slope z : is_derive tanh z (1 - tanh z * tanh z).
Proof.
  pose proof (exp_pos z). pose proof (exp_pos (- z)).
  unfold tanh, sinh, cosh. auto_derive; [lra | field; lra].
Qed.

Lemma relu_slope z :
  z <> 0 -> is_derive (fun z => Rmax z 0) z (if Rlt_dec 0 (Rmax z 0) then 1 else 0).
Proof.
  intro. apply (is_derive_ext (fun z => (z + Rabs z) / 2)).
  - intro x. simpl. unfold Rmax, Rabs. destruct Rle_dec, Rcase_abs; lra.
  - auto_derive; [easy|]. unfold Rmax. destruct Rle_dec, Rlt_dec; try lra.
    + rewrite Rcomplements.sign_eq_m1; lra.
    + rewrite Rcomplements.sign_eq_1; lra.
Qed.

Lemma g_slope N z : (hid N = ReLU -> z <> 0) -> is_derive (g N) z (E4 N (g N z)).
Proof.
  unfold g, E4. destruct (hid N); intro H;
    [apply logistic_slope | apply tanh_slope | now apply relu_slope, H].
Qed.

(* E5, for the four outputs *)

Lemma softmax_slope K y path z v : (1 <= K)%nat -> sum K y = 1 ->
  (forall k, (k < K)%nat -> moves (fun t => path t k) (z k) (v k)) ->
  let h z k := exp (z k) / sum K (fun p => exp (z p)) in
  let loss z := sum K (fun k => - y k * ln (h z k)) in
  moves (fun t => loss (path t)) (loss z) (sum K (fun k => (h z k - y k) * v k)).
Proof.
  intros HK Hy Hpath h loss. pose proof (sum_exp_pos K z HK) as Hpos.
  assert (Hloss : forall z,
    loss z = ln (sum K (fun p => exp (z p))) + sum K (fun k => - y k * z k)).
  { intro u. rewrite <- (Rmult_1_l (ln _)), <- Hy, sum_right, <- sum_plus.
    apply sum_ext. intros. unfold h. rewrite ln_softmax by easy. ring. }
  eapply moves_ext; [intro; apply Hloss|].
  eapply moves_as; [apply moves_plus | now rewrite Hloss |].
  - apply (chain_rule ln (/ sum K (fun p => exp (z p)))); [auto_derive; lra|].
    apply (moves_sum K _ _ (fun k => exp (z k) * v k)). intros.
    apply chain_rule; [auto_derive; [easy | ring] | auto].
  - apply moves_sum. intros. apply moves_mult; [apply moves_const | auto].
  - rewrite sum_left, <- sum_plus. apply sum_ext. intros. unfold h. field. lra.
Qed.

Lemma loss_slope N n path z v : is_network N -> softmax_targets_sum_to_1 N -> (n < m N)%nat ->
  (forall k, (k < s N (L N))%nat -> moves (fun t => path t k) (z k) (v k)) ->
  moves (fun t => loss N n (path t)) (loss N n z)
    (sum (s N (L N)) (fun k => E5 N (h N z k) (Y N n k) * v k)).
Proof.
  unfold softmax_targets_sum_to_1, loss, E5, ell, h. intros (_ & HK & _) Hy Hn Hpath.
  destruct (out N); [| now apply softmax_slope; auto | |];
    apply moves_sum; intros k Hk; set (y := Y N n k);
    pose proof (exp_pos (z k)); pose proof (exp_pos (- z k)).
  - apply (chain_rule (fun z => - y * ln (logistic z) - (1 - y) * ln (1 - logistic z))); auto.
    apply (is_derive_ext (fun z => y * ln (1 + exp (- z)) + (1 - y) * ln (1 + exp z))).
    { intro. rewrite ln_logistic, ln_one_minus_logistic. simpl. ring. }
    auto_derive; [lra|]. unfold logistic. rewrite exp_Ropp. field. lra.
  - apply (chain_rule (fun z => (logistic z - y) ^ 2 / 2)); auto.
    unfold logistic. auto_derive; [lra | field; lra].
  - apply (chain_rule (fun z => (z - y) ^ 2 / 2)); auto. auto_derive; [easy | field].
Qed.

Section AnyDepth.
  Variables (N : setting) (Theta : weights).
  Hypotheses (network : is_network N) (smooth : no_relu_at_0 N Theta)
             (targets : softmax_targets_sum_to_1 N).
  Notation L := (L N). Notation s := (s N). Notation m := (m N).
  Notation a := (a N Theta). Notation z := (z N Theta). Notation delta_hat := (delta_hat N Theta).

  (* One layer: the product rule on E1. *)
  Lemma layer_moves V l path x v k :
    (forall p, (p < s l)%nat -> moves (fun t => path t p) (x p) (v p)) ->
    moves (fun t => E1 N (line Theta V t) l (path t) k) (E1 N Theta l x k)
      (E1 N V l x k + sum (s l) (fun p => Theta l k (S p) * v p)).
  Proof.
    intro H. eapply moves_as.
    - apply moves_plus; [apply moves_line|]. apply moves_sum. intros p Hp.
      apply moves_mult; [apply moves_line | exact (H p Hp)].
    - easy.
    - unfold E1. rewrite sum_plus. ring.
  Qed.

  (* What the motion V of the weights that leave layer l adds to the slope of example n's loss. *)
  Definition share V n l := sum (s (S l)) (fun k => delta_hat n (S l) k * E1 N V l (a n l) k).

  (* The heart. Let the weights move along V, and layer l's z along any path, with velocity v. *)
  Lemma loss_moves V n : (n < m)%nat ->
    forall steps l path v, (2 <= l)%nat -> (l + steps = L)%nat ->
    (forall k, (k < s l)%nat -> moves (fun t => path t k) (z n l k) (v k)) ->
    moves (fun t => rest N (line Theta V t) n steps l (path t)) (loss N n (z n L))
      (sum (s l) (fun k => delta_hat n l k * v k) + sum steps (fun r => share V n (r + l))).
  Proof.
    intro Hn. induction steps as [|steps IH]; intros l path v Hl HL Hpath.
    - (* The last layer is E5. *)
      assert (l = L) as -> by lia.
      eapply moves_as; [exact (loss_slope N n path _ v network targets Hn Hpath) | easy |].
      simpl. rewrite Rplus_0_r. apply sum_ext. intros. now rewrite delta_hat_last.
    - (* The path in layer l makes a path in layer l + 1, to which the hypothesis applies. *)
      eapply moves_as; [apply (IH (S l)); [lia | lia |] | easy |].
      + intros k Hk. rewrite z_above.
        apply (layer_moves V l (fun t p => g N (path t p)) _ (fun p => E4 N (a n l p) * v p)).
        intros p Hp. rewrite a_hidden by easy.
        apply chain_rule; [apply g_slope; intro; apply smooth; [easy | lia] | auto].
      + (* Exchange the two sums, and E6 appears. *)
        rewrite sum_first, (sum_ext _ _ _ (fun k _ => Rmult_plus_distr_l _ _ _)), sum_plus.
        rewrite <- Rplus_assoc, (Rplus_comm (sum (s (S l)) _)). f_equal; [f_equal|].
        * rewrite (sum_ext _ _ _ (fun k _ => sum_left _ _ _)), sum_swap. apply sum_ext. intros j _.
          rewrite (delta_hat_hidden _ _ _ l) by lia. unfold E6. rewrite !sum_right.
          apply sum_ext. intros. ring.
        * apply sum_ext. intros. f_equal. lia.
  Qed.

  (* Hold the weights still, and move one z. *)
  Theorem delta_hat_is_the_derivative l n j : (2 <= l <= L /\ n < m /\ j < s l)%nat ->
    derivable_pt_lim (fun t => C N Theta n l (fun k => z n l k + t * same k j)) 0 (delta_hat n l j).
  Proof.
    intros (Hl & Hn & Hj). pose (still := fun _ _ _ : nat => 0).
    assert (Hstill : forall t, line Theta still t = Theta).
    { intro. extensionality r; extensionality k; extensionality p. unfold line, still. ring. }
    eapply proj2, moves_ext; [intro t; unfold C; now rewrite <- (Hstill t) at 1|].
    eapply moves_as; [apply (loss_moves still n Hn); try lia; intros; apply moves_line | easy |].
    rewrite (sum_one _ j), same_yes, sum_zero;
      [ring | | easy | intros; rewrite same_no by easy; ring].
    intros. apply sum_zero. intros. unfold E1, still. rewrite sum_zero; intros; ring.
  Qed.

  Lemma rest_is_the_loss W n steps : forall l, (2 <= l)%nat ->
    rest N W n steps l (Statement.z N W n l) = loss N n (Statement.z N W n (steps + l)).
  Proof.
    induction steps; intros; simpl; [easy|].
    now rewrite <- a_hidden, <- z_above, IHsteps, Nat.add_succ_r by lia.
  Qed.

  (* Start from layer 2, whose z moves only because the first weights do. *)
  Lemma example_moves V n : (n < m)%nat ->
    moves (fun t => loss N n (Statement.z N (line Theta V t) n L)) (loss N n (z n L))
      (sum (L - 1) (fun r => share V n (S r))).
  Proof.
    intro Hn. destruct network as [HL _].
    apply (moves_ext (fun t =>
      rest N (line Theta V t) n (L - 2) 2 (E1 N (line Theta V t) 1 (X N n)))).
    { intro t. replace L with (L - 2 + 2)%nat at 1 by lia. now rewrite <- rest_is_the_loss. }
    eapply moves_as; [apply (loss_moves V n Hn) with (v := E1 N V 1 (X N n)); try lia | easy |].
    - intros k _. eapply moves_as; [apply (layer_moves V 1 (fun _ => X N n)) | easy |].
      + intros. apply moves_const.
      + rewrite sum_zero; intros; simpl; ring.
    - replace (L - 1)%nat with (S (L - 2)) by lia. rewrite sum_first. f_equal.
      apply sum_ext. intros. f_equal. lia.
  Qed.

  Definition dot (G V : weights) :=
    sum (L - 1) (fun r => sum (s (S (S r))) (fun i =>
      sum (S (s (S r))) (fun j => G (S r) i j * V (S r) i j))).

  (* Add up the examples, which is E7, and the penalty, which is E8. *)
  Theorem cost_moves V : derivable_pt_lim (fun t => J N (line Theta V t)) 0 (dot (E8 N Theta) V).
  Proof.
    assert (Hm : INR m <> 0) by (apply not_0_INR; destruct network; lia).
    eapply proj2, moves_as; [| easy |].
    - apply moves_plus; (apply moves_mult; [apply moves_const | apply moves_sum; intros r Hr]).
      + now apply example_moves.
      + apply moves_sum. intros i _. apply moves_sum. intros j _.
        apply (chain_rule (fun x => x ^ 2) (2 * Theta (S r) i (S j))); [|apply moves_line].
        auto_derive; [easy | ring].
    - rewrite !Rmult_0_l, !Rplus_0_l, sum_swap, !sum_left, <- sum_plus. apply sum_ext. intros r _.
      unfold share. rewrite sum_swap, !sum_left, <- sum_plus. apply sum_ext. intros i _.
      unfold E1, E8, E7. rewrite sum_first. cbn [with_bias Nat.eqb].
      rewrite (sum_ext _ _ _ (fun n _ => Rmult_plus_distr_l _ _ _)), sum_plus.
      rewrite Rmult_plus_distr_l, Rplus_assoc. f_equal.
      + rewrite <- !sum_right. now field.
      + rewrite (sum_ext _ _ _ (fun n _ => sum_left _ _ _)), sum_swap, !sum_left, <- sum_plus.
        apply sum_ext. intros j _.
        rewrite (sum_ext _ _ (fun n => delta_hat n (S (S r)) i * a n (S r) j * V (S r) i (S j)))
          by (intros; ring).
        rewrite <- sum_right. now field.
  Qed.

  Lemma dot_only G l i j :
    (1 <= l < L /\ i < s (S l) /\ j <= s l)%nat -> dot G (only l i j) = G l i j.
  Proof.
    intro. destruct l as [|r]; [lia|]. unfold dot, only.
    rewrite (sum_one _ r), (sum_one _ i), (sum_one _ j), !same_yes; try lia; [ring | ..];
      intros k Hk; repeat (apply sum_zero; intros).
    - rewrite (same_no k) by easy. ring.
    - rewrite (same_no k) by easy. ring.
    - rewrite (same_no (S k)) by lia. ring.
  Qed.
End AnyDepth.
