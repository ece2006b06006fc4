from governance.models.erasures import Erasure, ErasureStatus
from governance.models.portal import PortalLink, PortalSession
from governance.models.staff import Invitation, Membership, Role

__all__ = ["Erasure", "ErasureStatus", "Invitation", "Membership", "PortalLink", "PortalSession", "Role"]
