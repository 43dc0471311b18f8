"""The game engine. `tick.py` lists the phases of a tick, and `commands.py` validates and issues commands.

Its functions are annotated Python that `compiler.py` compiles. They use only numbers and records, and no recursion.
"""
