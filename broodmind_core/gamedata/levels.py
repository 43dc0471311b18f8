"""The names and API values of the built-in AI difficulty levels and builds."""

LEVELS = {
    "very_easy": 1,
    "easy": 2,
    "medium": 3,
    "medium_hard": 4,
    "hard": 5,
    "harder": 6,
    "very_hard": 7,
    "cheat_vision": 8,
    "cheat_money": 9,
    "cheat_insane": 10,
}
BUILDS = {"random": 1, "rush": 2, "timing": 3, "power": 4, "macro": 5, "air": 6}
