"""A small university's search: pages, the app on them, and visitors who search and click."""

import json
from functools import partial

from goalindex import Page
from searchapp.app import build_app
from searchapp.installation import Installation
from tests.support.html import attributes, links
from tests.support.server import PASSWORD, visitor

HOURS = "https://library.uni.example/hours"
LAW_FEES = "https://law.uni.example/fees"
PAGES = [
    Page(HOURS, "Opening hours", "The library opens at eight, and its hours are long."),
    Page("https://library.uni.example/loans", "Loans", "Borrow books from the library."),
    Page("https://library.uni.example/fines", "Fines", "Late books incur fees."),
    Page(LAW_FEES, "Law school fees", "Tuition fees for law students."),
    Page("https://law.uni.example/reading", "Reading room", "The law library is upstairs."),
    Page("https://www.uni.example/aid", "Financial Aid Office", "Help with tuition fees."),
    Page("https://www.uni.example/art", "Art", "Painting and sculpture."),
    Page("https://www.uni.example/articulation", "Articulation agreements", "Credit transfer."),
    Page("https://www.uni.example/exams", "Exams", "No exam leak has been found."),
    Page("https://www.uni.example/zh", "北京大学图书馆开放时间", "图书馆每天八点开放。"),
    *(
        Page(f"https://news.uni.example/{number}", f"Story {number}", "News from the campus.")
        for number in range(35)
    ),
]


def install(folder, pages=PAGES, **settings):
    folder.mkdir(exist_ok=True)
    settings = {"admin_password": PASSWORD, "trusted_proxies": 1} | settings
    toml = partial(json.dumps, separators=(", ", " = "))
    lines = (f"{name} = {toml(value)}\n" for name, value in settings.items() if value)
    (folder / "goalsearch.toml").write_text("".join(lines))
    installation = Installation(folder)
    installation.index.add(pages)
    return installation


def translate(folder, language, messages):
    """Write a catalog of the operator's own."""
    file = folder / "translations" / language / "LC_MESSAGES" / "goalsearch.po"
    file.parent.mkdir(parents=True)
    file.write_text(
        "".join(f'msgid "{key}"\nmsgstr "{text}"\n\n' for key, text in messages.items())
    )


class Campus:
    """The app in this process. It has no scheduler: tests recompute when they want to."""

    def __init__(self, folder, pages=PAGES, **settings):
        self.installation = install(folder, pages, **settings)
        self.suggester = self.installation.suggester
        self.app = build_app(self.installation, scheduler=False)

    def get(self, url, who=1, headers=None, **parameters):
        headers = visitor(who) | (headers or {})
        return self.app.test_client().get(url, headers=headers, query_string=parameters or None)

    def search(self, query, who=1, **parameters):
        return self.get("/search", who, q=query, **parameters)

    def click(self, query, url, who):
        [link] = [link for link in links(self.search(query, who), ".hits a") if f"={url}&" in link]
        return self.get(link, who)

    def teach(self, query, url, visitors=range(100, 108)):
        for who in visitors:
            self.click(query, url, who)
        self.suggester.recompute()

    def events(self):
        return list(self.suggester.log.events())

    def searches(self):
        return [search for search, _ in self.events()]

    def browser(self, who=1):
        """A client that keeps cookies."""
        client = self.app.test_client()
        for name, value in visitor(who).items():
            client.environ_base[f"HTTP_{name.upper().replace('-', '_')}"] = value
        return client

    def admin(self):
        client = self.browser()
        assert sign_in(client, PASSWORD).status_code == 303
        return client


def csrf_of(response):
    return attributes(response, "[name=csrf]", "value")[0]


def send(admin, path, **fields):
    """Send one of the console's forms, and follow its redirect."""
    form = {"csrf": csrf_of(admin.get("/admin/rules")), **fields}
    return admin.post(f"/admin{path}", data=form, follow_redirects=True)


def sign_in(client, password, url="/admin/login"):
    return client.post(url, data={"csrf": csrf_of(client.get(url)), "password": password})
