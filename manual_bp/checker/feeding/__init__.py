"""Starting a program's training ourselves, where nothing starts it or its data is absent.

data       made-up examples, in each of the usual layouts
files      made-up text and tables, for files that are absent
roles      what an argument or a function is for, by its name
building   ways to make the network
calls      ways to call it
feeds      all of these together, the likeliest first
"""
