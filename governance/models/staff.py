"""Who may use the console. A superuser is the deployment's owner, and an admin of every namespace."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from memory.models import Namespace


class Role(models.TextChoices):
    VIEWER = "viewer", "Viewer"
    REVIEWER = "reviewer", "Reviewer"
    PRIVACY = "privacy", "Privacy officer"
    ADMIN = "admin", "Admin"


class Membership(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    granted_at = models.DateTimeField(default=timezone.now)
    # A group at the identity provider gave it, and each sign-in sets it again.
    from_group = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "namespace"], name="one_role")]


class Identity(models.Model):
    """Who a member of staff is at the identity provider. Their account has no password."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identity")
    issuer = models.TextField()
    subject = models.CharField(max_length=255)
    # Since when a group has made them an owner. Null for one who was made an owner by a link.
    owner_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_identity")]


class Invitation(models.Model):
    """A one-use link. Without a namespace it makes an owner, and with a user it sets that user's password."""

    digest = models.BinaryField(unique=True)
    namespace = models.ForeignKey(Namespace, models.PROTECT, null=True, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role, blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    # Whom it is meant for, in the words of the admin who made it.
    label = models.CharField(max_length=100, blank=True, default="", db_default="")
    # The subject of the audit events about it.
    reference = models.UUIDField(null=True)
    invited_by = models.CharField(max_length=200)
    expires_at = models.DateTimeField()
