(* How to run a translated program on arrays of unknown size: a rule for each operation of
   Python.v, and the tactic [run], which applies them. This file knows nothing of the code. *)

From Coq Require Import List Arith ZArith Reals Lia Lra.
From ManualBP Require Import Python Statement Recursion.
Import ListNotations.
Open Scope R_scope.

(* Tables *)

Lemma nth_table {A} (f : nat -> A) n i d : (i < n)%nat -> nth i (map f (seq 0 n)) d = f i.
Proof.
  intro. rewrite (nth_indep _ d (f O)), map_nth, seq_nth; rewrite ?map_length, ?seq_length; easy.
Qed.

Lemma entry_table r c f i j : (i < r)%nat -> (j < c)%nat -> entry (table r c f) i j = f i j.
Proof. intros. unfold entry. simpl. now rewrite !nth_table. Qed.

Lemma table_ext r c f g :
  (forall i j, (i < r)%nat -> (j < c)%nat -> f i j = g i j) -> table r c f = table r c g.
Proof.
  intro H. unfold table. f_equal.
  apply map_ext_in. intros i ?%in_seq. apply map_ext_in. intros j ?%in_seq. apply H; lia.
Qed.

Lemma mat_ext r c f g :
  (forall i j, (i < r)%nat -> (j < c)%nat -> f i j = g i j) -> mat r c f = mat r c g.
Proof. intro. unfold mat. f_equal. now apply table_ext. Qed.

Lemma largest_ext n f g : (forall k, (k <= n)%nat -> f k = g k) -> largest n f = largest n g.
Proof. induction n; intro H; simpl; [auto|]. rewrite IHn, H; auto. Qed.

Local Ltac entries :=
  f_equal; apply mat_ext; intros; try (apply sum_ext || apply largest_ext; intros);
  rewrite ?entry_table by lia; try reflexivity.

(* Arithmetic. [spreads r c x f] says that x, broadcast to r by c, has the entries f. *)

Inductive number : value -> R -> Prop :=
  | number_int n : number (int n) (INR n)
  | number_real x : number (Real x) x.

Inductive spreads (r c : nat) : value -> (nat -> nat -> R) -> Prop :=
  | spreads_matrix f : spreads r c (mat r c f) f
  | spreads_mask f : spreads r c (Mask (table r c f)) f
  | spreads_column f : spreads r c (mat r 1 f) (fun i _ => f i O)
  | spreads_vector f : spreads r c (Vector (table 1 c f)) (fun _ j => f O j)
  | spreads_number v x : number v x -> spreads r c v (fun _ _ => x).

Lemma fit_same n : fit n n = Some n.
Proof. unfold fit. now rewrite Nat.eqb_refl. Qed.

Lemma fit_right n : fit n 1 = Some n.
Proof. now destruct n as [|[|n]]. Qed.

Lemma fit_left n : fit 1 n = Some n.
Proof. now destruct n as [|[|n]]. Qed.

Local Ltac stretch :=
  cbn -[table fit INR]; cbn [rows cols table];
  rewrite <- ?INR_IZR_INZ, ?fit_same, ?fit_right, ?fit_left;
  cbn [bind]; entries; unfold stretched; cbn [rows cols table];
  repeat match goal with |- context [(?a =? ?b)%nat] => destruct (Nat.eqb_spec a b); try lia end;
  rewrite !entry_table by lia; repeat (f_equal; try lia).

Lemma broadcast_right op r c f y g : spreads r c y g ->
  broadcast op (mat r c f) y = Some (mat r c (fun i j => op (f i j) (g i j))).
Proof. destruct 1 as [| | | | ? ? []]; stretch. Qed.

Lemma broadcast_left op r c x f g : spreads r c x f ->
  broadcast op x (mat r c g) = Some (mat r c (fun i j => op (f i j) (g i j))).
Proof. destruct 1 as [| | | | ? ? []]; stretch. Qed.

Lemma broadcast_numbers op v x w y :
  number v x -> number w y -> broadcast op v w = Some (Real (op x y)).
Proof. destruct 1, 1; simpl; now rewrite ?INR_IZR_INZ. Qed.

Lemma arithmetic_right whole op r c f y g : spreads r c y g ->
  arithmetic whole op (mat r c f) y = Some (mat r c (fun i j => op (f i j) (g i j))).
Proof. apply broadcast_right. Qed.

Lemma arithmetic_left whole op r c x f g : spreads r c x f ->
  arithmetic whole op x (mat r c g) = Some (mat r c (fun i j => op (f i j) (g i j))).
Proof. intro H. rewrite <- (broadcast_left _ _ _ _ _ _ H). now destruct x. Qed.

Lemma arithmetic_reals whole op x y : arithmetic whole op (Real x) (Real y) = Some (Real (op x y)).
Proof. reflexivity. Qed.

Lemma add_one a : arithmetic Z.add Rplus (int a) (int 1) = Some (int (S a)).
Proof. unfold int, arithmetic. do 2 f_equal. lia. Qed.

Lemma sub_one a : arithmetic Z.sub Rminus (int (S a)) (int 1) = Some (int a).
Proof. unfold int, arithmetic. do 2 f_equal. lia. Qed.

Lemma entrywise_mat op r c f : entrywise op (mat r c f) = Some (mat r c (fun i j => op (f i j))).
Proof. simpl. entries. Qed.

Lemma neg_mat r c f : neg (mat r c f) = Some (mat r c (fun i j => - f i j)).
Proof. apply entrywise_mat. Qed.

Lemma neg_one : neg (int 1) = Some (Int (-1)).
Proof. reflexivity. Qed.

Lemma square r c f : power (mat r c f) (int 2) = Some (mat r c (fun i j => f i j ^ 2)).
Proof. apply (entrywise_mat (fun x => x ^ 2)). Qed.

Lemma maximum_mat r c f y g : spreads r c y g ->
  primitives.maximum (mat r c f) y = Some (mat r c (fun i j => Rmax (f i j) (g i j))).
Proof. apply broadcast_right. Qed.

(* Comparisons, and the domains of division and of the logarithm *)

Lemma above x y : among [Gt] (order x y) = if Rlt_dec y x then true else false.
Proof. unfold order. destruct (Rlt_dec x y), (Rlt_dec y x); easy || lra. Qed.

Lemma positive_mask r c f : compare [Gt] (mat r c f) (int 0)
  = Some (Mask (table r c (fun i j => if Rlt_dec 0 (f i j) then 1 else 0))).
Proof.
  unfold compare, mat. fold (mat r c f).
  rewrite (broadcast_right _ r c f (int 0) (fun _ _ => INR 0)) by repeat constructor.
  unfold mat, bind. do 2 f_equal.
  apply table_ext. intros. rewrite above. simpl. now destruct Rlt_dec.
Qed.

Lemma compare_ints outcomes a b :
  compare outcomes (int a) (int b) = Some (Bool (among outcomes (a ?= b)%nat)).
Proof. simpl. now rewrite Nat2Z.inj_compare. Qed.

Lemma provided_mat outcomes bound r c f e result : among outcomes Gt = true ->
  (forall i j, bound < f i j) -> e = result -> provided (mat r c f) outcomes bound e = result.
Proof.
  intros HGt H <-. unfold provided. cbn [as_matrix mat bind table entries].
  rewrite (proj2 (forallb_forall _ _)); [easy|]. intros ? (i & <- & _)%in_map_iff.
  apply forallb_forall. intros ? (j & <- & _)%in_map_iff.
  specialize (H i j). unfold order. destruct Rlt_dec; [lra|]. now destruct Rlt_dec.
Qed.

Lemma provided_int n e result :
  (1 <= n)%nat -> e = result -> provided (int n) [Lt; Gt] 0 e = result.
Proof.
  intro. apply (provided_mat _ _ 1 1 (fun _ _ => IZR _)); [easy|]. intros. apply IZR_lt. lia.
Qed.

(* Whole matrices *)

Lemma matmul_mat r n c f g : matmul (mat r n f) (mat n c g)
  = Some (mat r c (fun i j => sum n (fun k => f i k * g k j))).
Proof. simpl. rewrite Nat.eqb_refl. entries. Qed.

Lemma transpose_mat r c f : transpose (mat r c f) = Some (mat c r (fun i j => f j i)).
Proof. simpl. entries. Qed.

Lemma first_column r c f : column 0 (mat r (S c) f) = Some (Vector (table 1 r (fun _ i => f i O))).
Proof. simpl. do 2 f_equal. apply table_ext. intros. apply entry_table; lia. Qed.

Lemma other_columns r c f : columns_from 1 (mat r (S c) f) = Some (mat r c (fun i j => f i (S j))).
Proof. simpl. rewrite Nat.sub_0_r. entries. Qed.

Lemma total_mat r c f : primitives.total (mat r c f) = Some (Real (sum r (fun i => sum c (f i)))).
Proof. simpl. do 2 f_equal. do 2 (apply sum_ext; intros). now apply entry_table. Qed.

Lemma row_sum_mat r c f : primitives.row_sum (mat r c f) = Some (mat r 1 (fun i _ => sum c (f i))).
Proof. simpl. entries. Qed.

Lemma row_max_mat r c f : (1 <= c)%nat ->
  primitives.row_max (mat r c f) = Some (mat r 1 (fun i _ => largest (c - 1) (f i))).
Proof. intro. simpl. destruct (Nat.ltb_spec 0 c); [entries | lia]. Qed.

Lemma zero_bias_mat r c f : primitives.zero_bias (mat r (S c) f)
  = Some (mat r (S c) (fun i j => if (j =? 0)%nat then 0 else f i j)).
Proof. simpl. entries. Qed.

Lemma hstack_mat r c f g : primitives.hstack (mat r 1 f, mat r c g)
  = Some (mat r (S c) (fun i j => match j with O => f i O | S p => g i p end)).
Proof.
  simpl. rewrite Nat.eqb_refl. f_equal. apply mat_ext. intros i [|p] ? ?; simpl;
    rewrite ?Nat.sub_0_r; apply entry_table; lia.
Qed.

Lemma len_mat r c f : len (mat r c f) = Some (int r).
Proof. reflexivity. Qed.

(* Dictionaries of consecutive layers, filled upwards or downwards *)

Lemma get_layers keys f l :
  get (layers keys f) (int l) = if in_dec Nat.eq_dec l keys then Some (f l) else None.
Proof.
  induction keys as [|k keys IH]; [easy|]. simpl in *.
  destruct (Z.eqb_spec (Z.of_nat k) (Z.of_nat l)), (Nat.eq_dec k l); try lia; [now subst|].
  rewrite IH. now destruct in_dec.
Qed.

Lemma set_layers keys f l :
  ~ In l keys -> set (layers keys f) (int l) (f l) = Some (layers (keys ++ [l]) f).
Proof.
  intro. pose proof (get_layers keys f l) as Hnew. destruct in_dec; [easy|].
  unfold set, layers, int in *. now rewrite Hnew, map_app.
Qed.

Lemma get_up first n f l :
  (first <= l < first + n)%nat -> get (layers (seq first n) f) (int l) = Some (f l).
Proof. intros ?%in_seq. rewrite get_layers. now destruct in_dec. Qed.

Lemma get_down first n f l :
  (first <= l < first + n)%nat -> get (layers (rev (seq first n)) f) (int l) = Some (f l).
Proof. intros ?%in_seq%in_rev. rewrite get_layers. now destruct in_dec. Qed.

Lemma set_up first n f l v : l = (first + n)%nat -> v = f l ->
  set (layers (seq first n) f) (int l) v = Some (layers (seq first (S n)) f).
Proof. intros -> ->. rewrite seq_S. apply set_layers. rewrite in_seq. lia. Qed.

Lemma set_down first n f l v : first = S l -> v = f l ->
  set (layers (rev (seq first n)) f) (int l) v = Some (layers (rev (seq l (S n))) f).
Proof. intros -> ->. apply set_layers. rewrite <- in_rev, in_seq. lia. Qed.

Lemma len_layers first n f : len (layers (seq first n) f) = Some (int n).
Proof. simpl. now rewrite map_length, seq_length. Qed.

(* Loops. [state i] is the state after i rounds. *)

Lemma repeat_rounds {A} body key (state : nat -> A) n : forall done,
  (forall i, (i < done + n)%nat -> body (Int (key i)) (state i) = Some (state (S i))) ->
  repeat body (map key (seq done n)) (state done) = Some (state (n + done)%nat).
Proof.
  induction n; intros done H; simpl; [easy|]. rewrite H by lia. simpl.
  rewrite IHn, Nat.add_succ_r; [easy|]. intros. apply H. lia.
Qed.

(* [counts over n key]: a loop over this value makes n rounds, with the variable [key i]. *)
Definition counts over n (key : nat -> nat) :=
  forall A body (state : A), loop body over state
    = repeat body (map (fun i => Z.of_nat (key i)) (seq 0 n)) state.

Lemma loop_rounds {A} (state : nat -> A) body over n key start :
  counts over n key -> start = state O ->
  (forall i, (i < n)%nat -> body (int (key i)) (state i) = Some (state (S i))) ->
  loop body over start = Some (state n).
Proof. intros -> -> H. now rewrite repeat_rounds, Nat.add_0_r. Qed.

Definition upwards a n := Range (map (fun i => Z.of_nat (a + i)) (seq 0 n)).
Definition downwards n := Range (map (fun i => Z.of_nat (n - i)) (seq 0 n)).

Lemma range_up a b : range (int a) (int b) (int 1) = Some (upwards a (b - a)).
Proof.
  unfold upwards. simpl. do 2 f_equal. rewrite map_map.
  replace (Z.to_nat _) with (b - a)%nat by lia. apply map_ext. lia.
Qed.

Lemma range_down n : range (int n) (int 0) (Int (-1)) = Some (downwards n).
Proof.
  unfold downwards. simpl. do 2 f_equal. rewrite map_map.
  replace (Z.to_nat _) with n by lia. apply map_ext_in. intros i ?%in_seq. lia.
Qed.

Lemma counts_up a n : counts (upwards a n) n (Nat.add a).
Proof. easy. Qed.

Lemma counts_down n : counts (downwards n) n (Nat.sub n).
Proof. easy. Qed.

Lemma counts_keys n f : counts (layers (seq 1 n) f) n S.
Proof. intros A body state. simpl. now rewrite <- seq_shift, !map_map. Qed.

(* Running *)

Lemma bind_rule {A B} e (x : A) rest (result : option B) :
  e = Some x -> rest x = result -> bind e rest = result.
Proof. now intros -> <-. Qed.

Lemma pass_rule {A B} ef (f : A -> B) e x : ef = Some f -> e = Some x -> pass ef e = Some (f x).
Proof. now intros -> ->. Qed.

Lemma call_rule {A} e f (result : option A) : e = Some f -> f = result -> call e = result.
Proof. now intros -> <-. Qed.

Lemma result_rule {A} e (x y : A) : e = Some x -> x = y -> e = Some y.
Proof. now intros -> <-. Qed.

Lemma branch_yes {A} (yes no : option A) test result :
  test = true -> yes = result -> branch yes no (Bool test) = result.
Proof. now intros -> <-. Qed.

Lemma branch_no {A} (yes no : option A) test result :
  test = false -> no = result -> branch yes no (Bool test) = result.
Proof. now intros -> <-. Qed.

Create HintDb python discriminated.
#[export] Hint Constants Opaque : python.
#[export] Hint Constructors number : python.
#[export] Hint Extern 1 (spreads _ _ _ _) => constructor : python.
#[export] Hint Extern 1 (_ <= _)%nat => lia : python.
#[export] Hint Extern 1 (_ < _)%nat => lia : python.
#[export] Hint Extern 1 (_ <= _ < _)%nat => lia : python.
#[export] Hint Resolve
  broadcast_right broadcast_left broadcast_numbers arithmetic_right arithmetic_left arithmetic_reals
  add_one sub_one entrywise_mat neg_mat neg_one square maximum_mat positive_mask compare_ints
  matmul_mat transpose_mat first_column other_columns total_mat row_sum_mat row_max_mat
  zero_bias_mat hstack_mat len_mat get_up get_down len_layers range_up range_down
  counts_up counts_down counts_keys : python.

Local Ltac positive :=
  intros; cbv beta; try (apply sum_exp_pos; lia);
  match goal with |- context [exp ?x] => pose proof (exp_pos x); simpl INR; lra end.

Local Ltac decide_test :=
  match goal with |- context [(?a ?= ?b)%nat] => destruct (Nat.compare_spec a b);
    reflexivity || lia end.

(* Prove [program = Some ?result], and so find the result. [special] does loops and stores. *)
Ltac steps special :=
  cbv beta iota delta [add sub mul div abs tuple primitives.exp primitives.log primitives.log1p];
  lazymatch goal with
  | |- Some _ = _ => reflexivity
  | |- bind _ _ = _ => eapply bind_rule; [steps special | steps special]
  | |- pass _ _ = _ => eapply pass_rule; [steps special | steps special]
  | |- call _ = _ => eapply call_rule; [steps special | steps special]
  | |- branch _ _ _ = _ =>
      first [apply branch_yes; [decide_test|] | apply branch_no; [decide_test|]]; steps special
  | |- provided (int _) _ _ _ = _ => apply provided_int; [lia | steps special]
  | |- provided _ _ _ _ = _ => apply provided_mat; [reflexivity | positive | steps special]
  | |- loop _ _ _ = _ => special
  | |- set _ _ _ = _ => special
  | |- ?e = _ => first [solve [eauto 4 with python nocore] | fail 1 "no rule gives a value to" e]
  end.

(* For a loop whose state after i rounds is [state i]. It leaves the start and one round. *)
Ltac rounds state := eapply (loop_rounds state); [solve [eauto with python nocore] | |].

(* Prove [program = Some expected], leaving [result = expected]. *)
Tactic Notation "run" "with" tactic3(special) := eapply result_rule; [steps special | cbv beta].
Tactic Notation "run" := run with fail.
