"""`ladder check` puts this directory on `PYTHONPATH`, so that Python runs `sitecustomize.py` before the bot."""
