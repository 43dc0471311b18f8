"""The bit flags of a unit type. They are plain integers: `enum.IntFlag` operators are too slow for uncompiled steps."""

# The layers in which a unit can be hit. A Colossus has both; a unit inside another has neither.
GROUND = 1 << 0
AIR = 1 << 1
LAYERS = GROUND | AIR

# The game's attributes, against which weapons have bonuses.
LIGHT = 1 << 2
ARMORED = 1 << 3
BIOLOGICAL = 1 << 4
MECHANICAL = 1 << 5
PSIONIC = 1 << 6
MASSIVE = 1 << 7
STRUCTURE = 1 << 8

# From the `flags` column of units.csv.
FLYING = 1 << 9
TALL = 1 << 10  # a ground unit that anti-air weapons hit too
WORKER = 1 << 11
HARVESTER = 1 << 12  # workers and MULEs
TOWNHALL = 1 << 13
GAS_BUILDING = 1 << 14
CLOAKED = 1 << 15
BURROWED = 1 << 16
COCOON = 1 << 17
TUMOR = 1 << 18
PASSABLE = 1 << 19  # its footprint blocks placement but not pathing
NEEDS_CREEP = 1 << 20
NEEDS_POWER = 1 << 21
TECH_LAB = 1 << 22
REACTOR = 1 << 23
TAKES_ADD_ON = 1 << 24
MINERAL = 1 << 25
GEYSER = 1 << 26
RICH = 1 << 27
INVULNERABLE = 1 << 28
SPAWNS_LARVAE = 1 << 32
LARVA = 1 << 34
BASE_DEFENDER = 1 << 35  # takes army supply, but stays at the bases
ESCORT = 1 << 36  # takes no supply, but moves with the army
RAIDER = 1 << 37  # fast enough to harass
ATTACKS_HIDDEN = 1 << 38  # usually fights cloaked or burrowed, so the opponent needs detection
SPLASH_IN_OTHER_FORM = 1 << 39  # deals splash damage when sieged or burrowed
MINERAL_WALL = 1 << 40  # a mineral field that maps use as an obstacle
HEROIC = 1 << 41  # a player can have only one
DISGUISED = 1 << 42  # units do not acquire it as a target automatically, and any damage kills it
SIEGES_FROM_AIR = 1 << 43  # a flyer that hits the ground only in its other form
DEPOT = 1 << 44
NYDUS = 1 << 45  # shares its cargo with the owner's other Nydus structures
IGNORES_CREEP = 1 << 46  # can be placed on and off creep
SPREADS_CREEP = 1 << 47  # as far as a tumor
TOGGLED_WEAPON = 1 << 48  # its weapon works only while a buff enables it
ZONE_WEAPON = 1 << 49  # its weapon reaches only the area that it was deployed at
FRENZIED = 1 << 52  # immune to Neural Parasite
HAS_BARRIER = 1 << 51

# Derived from the other columns.
MOBILE = 1 << 29
ARMY = 1 << 30  # takes supply and is not a worker
SQUAD_UNIT = 1 << 31  # leaves the bases with the army
SOLID = 1 << 33  # collides with other ground units
HAS_ENERGY = 1 << 50
