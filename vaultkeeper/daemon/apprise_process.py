"""Sends one alert, given as JSON on stdin. A process of its own keeps Apprise's memory out of the watcher."""

import json
import sys

URL_REFUSED = 3


def main() -> int:
    import apprise

    request = json.load(sys.stdin)
    services = apprise.Apprise(asset=apprise.AppriseAsset(app_id="vaultkeeper", app_desc="vaultkeeper"))
    if not services.add(request["url"]):
        return URL_REFUSED
    for service in services:
        # Left to itself, a service such as Discord refuses a long message outright.
        if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
            service.overflow_mode = apprise.OverflowMode.TRUNCATE
    # Declared as text, it is escaped for the services that read HTML or Markdown.
    result = services.notify(request["body"], request["title"], body_format=apprise.NotifyFormat.TEXT)
    if result:
        return 0
    print(next((" ".join(entry.message.split()) for entry in result.logs()), ""), file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
