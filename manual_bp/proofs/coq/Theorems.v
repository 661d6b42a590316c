(* The theorem. The primed names are those of equations.py, and UNITS is that of variants.py. *)

From Coq Require Import List Arith Reals Lia Lra.
From ManualBP Require Import Python Statement Recursion Calculus Code Evaluation.
Open Scope R_scope.

Theorem any_depth : length UNITS = 12%nat /\ forall N, exists units, In (key N, units) UNITS
  /\ returns_the_gradient N (fun Theta X Y lam => cost_and_gradient' Theta X Y lam units)
  /\ returns_the_deltas N (fun Theta X => forward' Theta X units)
                          (fun Theta a Y => backward' Theta a Y units).
Proof.
  split; [reflexivity|]. intro N. destruct (UNITS_ N) as (units & Hkey & Hunits).
  exists units. split; [exact Hkey|].
  split; intros network Theta; pose proof network as (HL & _ & Hm);
    assert (depth : L N = S (L N - 1)) by lia; pose proof (f_equal (s N) depth) as outputs.
  - exists (E8 N Theta). split.
    + rewrite outputs. apply cost_and_gradient_; auto; lia.
    + intros smooth targets l i j Hweight. rewrite <- (dot_only N) by assumption.
      now apply cost_moves.
  - eexists _, _, (fun l n => delta_hat N Theta n l), _. split; [|split].
    + apply forward_; auto; lia.
    + rewrite outputs. apply backward_; auto; lia.
    + intros. now apply delta_hat_is_the_derivative.
Qed.

(* It is not vacuous. For every variant and shape, take weights 0, biases 1 and targets 1/K. *)
Theorem hypotheses_can_be_met hid out L s m X lam : (2 <= L /\ 1 <= s L /\ 1 <= m)%nat ->
  exists Y Theta, let N := Build_setting hid out L s m X Y lam in
  is_network N /\ no_relu_at_0 N Theta /\ softmax_targets_sum_to_1 N.
Proof.
  intro Hshape. exists (fun _ _ => / INR (s L)), (fun _ _ j => same j 0). split; [easy | split].
  - intros _ n l k _. unfold z, E1. rewrite same_yes, sum_zero; [lra|].
    intros. rewrite same_no by easy. ring.
  - intros _ n _. simpl. assert (H : forall K c, sum K (fun _ => c) = INR K * c).
    { induction K; intro; cbn [sum]; [simpl | rewrite S_INR, IHK]; ring. }
    rewrite H. field. apply not_0_INR. lia.
Qed.

Definition both := (any_depth, hypotheses_can_be_met).
Print Assumptions both.
