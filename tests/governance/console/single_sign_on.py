"""Staff who go through the real identity provider, with the console in this process."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.test import Client

from tests.governance.console.helpers import new_client, visit
from tests.support.identity_provider import IdentityProvider

ORIGIN = "http://testserver"


@dataclass
class Colleague:
    """One browser, with its cookies at both sites."""

    provider: IdentityProvider
    subject: str
    client: Client = field(default_factory=new_client)

    def __post_init__(self):
        self.at_provider = self.provider.browser()

    @classmethod
    def new(cls, provider, *groups, **claims):
        return cls(provider, provider.person(groups=groups, **claims))

    @property
    def user(self):
        return User.objects.get(identity__subject=self.subject)

    def move_to(self, *groups):
        self.provider.person(self.subject, groups=groups)

    def roles(self):
        return dict(self.user.memberships.values_list("namespace__name", "role"))

    def leave(self, link):
        """The provider's address that this link of the console leads to."""
        return self.client.get(link)["Location"]

    def authorize(self, address):
        return self.provider.authorize(address, self.subject, self.at_provider)

    def sign_in(self, next=""):
        return self.open(self.authorize(self.leave(f"/console/sign-in/provider?{urlencode({'next': next})}")))

    def follow(self, page, link):
        href = next(each["href"] for each in page.soup.select("main a") if each.get_text() == link)
        return self.open(self.authorize(self.leave(href)))

    def open(self, url):
        return visit(self.client, url)
