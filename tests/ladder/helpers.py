import io
import zipfile

from click.testing import CliRunner

from cli.ladder import ladder


def create_zip(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def read_members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def invoke_ladder(*arguments):
    """Run a `ladder` command in this process. A UserError propagates."""
    return CliRunner().invoke(ladder, list(map(str, arguments)), catch_exceptions=False)
