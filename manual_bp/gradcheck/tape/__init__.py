"""Recording someone's NumPy or plain Python code, so that any of its values can be nudged.

instrument   compiles source so that each operation calls the recorder
swapping     does the same to functions that already exist
recorder     puts each operation on a tape
memory       follows values through views and writes in place
graph        the tape's nodes
replay       runs them again, for slopes
locating     finds where a backward pass goes wrong
passes       does all this for one layer
"""
