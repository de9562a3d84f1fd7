"""The `ticketseg` command. `main` lists the commands, and each has a module in the folder of its section of the help.

The files here are what they share: flags, help, and output for programs and for people.
"""
