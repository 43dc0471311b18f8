"""The bit flags that a buff sets on its unit. They are the `status` column of buffs.csv."""

STUNNED = 1 << 0  # it keeps its orders, but does not execute them
DISARMED = 1 << 1
SILENCED = 1 << 2  # it cannot cast or change its form
INVULNERABLE = 1 << 3
LIFTED = 1 << 4  # a ground unit is an air target
CLOAKED = 1 << 5
DETECTED = 1 << 6
REVEALED = 1 << 7  # the opponent sees it anywhere
BLINDED = 1 << 8  # its weapons have melee range
HOLDS_FIRE = 1 << 9  # it acquires no targets automatically
WEAPON_ON = 1 << 10
HALLUCINATED = 1 << 11  # it deals no damage, takes double damage, and has only the basic abilities
CONTROLLED = 1 << 12  # its `owner` is the opponent of the player that made it
RECALLING = 1 << 13
PRODUCTION_HALTED = 1 << 14
SPREADS_CREEP = 1 << 15
EXTRA_SUPPLY = 1 << 16  # it provides twice its supply

CANNOT_CAST = STUNNED | SILENCED
