"""Every decision of a player, written once: Numba compiles it inside the engine, and the ladder runs it uncompiled.

An adapter fills the records of `interface.py`, calls the functions of `executor.py`, and submits the command buffer.
"""
