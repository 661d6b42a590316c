"""Running a submission: in this process, in a child under limits, or in Octave."""
