import time
from pathlib import Path

from storefront.jobs.registry import handler


@handler("wait-for-file", "slow")
def wait_for_file(job, path):
    while not Path(path).exists():
        time.sleep(0.05)


@handler("urgent-note", "urgent")
@handler("note")
def note(job, path):
    with Path(path).open("a") as file:
        file.write(f"{job.pk}\n")
