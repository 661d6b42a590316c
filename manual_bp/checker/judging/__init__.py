"""Judging a recorded run against its own forward pass.

updates     finds the weights' updates on the tape, and groups them into steps
step        one step as a function of its weights, with the optimiser taken out
optimiser   what that takes out
losses      the losses that the step may be descending
comparing   each weight's change beside the slope of each loss
structure   mistakes that show in the flow of data, whatever the numbers
doubts      why a step that fits no loss may still be right
explaining  from wrong blocks to the lines at fault
verdict     weighs all of these
"""
