import re

from goalindex import Page

# A child that runs this kills itself just before its nth change to a folder.
KILL_AT_STEP = """
steps = iter(range(int(sys.argv[2])))
def count(event, arguments):
    if event in ("open", "os.rename", "os.remove") and sys.argv[1] in str(arguments[0]):
        if (event != "open" or arguments[2] & os.O_CREAT) and next(steps, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
"""


def page(name, body="", title="", host="uni.example", **more):
    return Page(f"https://{host}/{name}", title, body, **more)


def names(found):
    """The last part of each hit's URL, best first."""
    return [hit.url.rpartition("/")[2] for hit in found.hits]


def marked(hit):
    return re.findall("<mark>(.*?)</mark>", hit.snippet)
