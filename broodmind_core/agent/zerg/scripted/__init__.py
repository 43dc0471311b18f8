"""The scripted policies: `scripted`, from the thesis, and `scripted_full`.

`scripted_full` attacks early with Roaches and Ravagers, and plays a macro game if that is held. Each of its rules
returns an action, or NO_ACTION to defer to the next rule. An action that it cannot afford yet makes it wait.
"""
