"""The CSV tables measured from replays."""

import functools
from pathlib import Path

import pandas as pd

from broodmind_core.utils.errors import UserError

REQUIRED_COLUMNS = {
    "games": "game pre_4_0 level ai_race ai_build",
    "ai_attacks": "game observed_s home_hurt_s attack_s attack_clean",
    "ai_timeline": "game t_s workers army_minerals army_gas home_intact army_intact",
    "mining": "controller bases drones_per_base median",
    "openings": "game player hatchery_cost queen_cost mined_known_to_loop",
    "opening_production": "game player kind type count start_loop",
    "opening_stats": "game player loop minerals_mined gas_mined",
    "fights": "p1_before p1_after p2_before p2_after p1_upgrades p2_upgrades clean wiped_out",
}


class ReplayTables:
    def __init__(self, directory: Path) -> None:
        self.directory = directory / "replays" if (directory / "replays").is_dir() else directory

    def get_table(self, name: str) -> pd.DataFrame:
        path = self.directory / f"{name}.csv"
        try:
            return pd.read_csv(path, encoding="utf-8-sig")
        except FileNotFoundError:
            raise UserError(
                f"{self.directory} has no {path.name}. Name the directory that holds the replay tables."
            ) from None
        except ValueError as error:
            raise UserError(f"{path} is not a readable table: {error}") from None

    def check(self) -> None:
        for name, columns in REQUIRED_COLUMNS.items():
            if missing := set(columns.split()) - set(self.get_table(name).columns):
                raise UserError(f"{self.directory / name}.csv has no column {min(missing)}. Is it separated by commas?")

    @functools.cached_property
    def games(self) -> pd.DataFrame:
        """Games of the built-in AI since version 4.0, joined with their attack data."""
        games = (
            self.get_table("games").query("pre_4_0 == 0 and level > 0").merge(self.get_table("ai_attacks"), on="game")
        )
        games["race"], games["level"] = games.ai_race.str.lower(), games.level.astype(int)
        games["undisturbed_s"] = games[["observed_s", "home_hurt_s"]].min(axis=1)
        return games

    @functools.cached_property
    def timeline(self) -> pd.DataFrame:
        """Samples from games with a random build, while the AI's base and army are intact."""
        games = self.games.query("ai_build == 'Random'")[["game", "level", "race"]]
        samples = self.get_table("ai_timeline").query("home_intact == 1 and army_intact == 1").merge(games, on="game")
        return samples.assign(army=samples.army_minerals + samples.army_gas)
