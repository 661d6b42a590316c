"""Does the Coq proof notice a changed equations.py or variants.py?"""
