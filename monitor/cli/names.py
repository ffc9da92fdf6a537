"""What a name on the command line stands for in the running daemon."""

from monitor.cli.client import Client, NotThere
from monitor.cli.tables import fault_and_part
from pipelines.errors import InputError

MAX_SEARCH = 200  # characters: the API's limit


def kind_of(client: Client, name: str) -> str:
    """Return "machine" for the name of a declared machine, and "sensor" for that of a sensor."""
    sensors = client.get("sensors", q=name[:MAX_SEARCH])["sensors"]
    labelled = [sensor for sensor in sensors if sensor["machine"] == name]
    if any(sensor["declared"] for sensor in labelled):
        return "machine"
    if any(sensor["sensor"] == name for sensor in sensors):
        return "sensor"
    if labelled:
        names = ", ".join(sensor["sensor"] for sensor in labelled)
        raise InputError(f"{name!r} is not declared under `machines`, so name one of its sensors: {names}")
    raise NotThere(f"there is no sensor {name!r}, and no machine of that name")


def scope_of(client: Client, name: str | None) -> dict[str, str]:
    """Return the query for the past of a machine or sensor, which may have been removed since."""
    if name is None:
        return {}
    try:
        return {kind_of(client, name): name}
    except NotThere as unknown:
        try:
            client.get("history", machine=name, limit=1)
        except NotThere:
            raise unknown from None
        return {"machine": name}


def alarm_id_of(client: Client, given: str) -> str:
    """Return the id of the open alarm of the machine or sensor so named, or else `given` itself."""
    alarms = client.get("alarms")["alarms"]
    its = [alarm for alarm in alarms if given in (alarm["sensor"], alarm["machine"])]
    if len(its) > 1:
        choices = ", ".join(f"{alarm['id']} ({fault_and_part(alarm)})" for alarm in its)
        raise InputError(f"{given} has {len(its)} open alarms: name one of {choices}")
    return str(its[0]["id"]) if its else given
