"""Starting a program's training ourselves, where nothing starts it or its data is absent.

data    made-up examples, in each of the usual layouts
roles   what an argument is for, by its name
calls   ways to build the network and to call it
"""
