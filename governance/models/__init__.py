from governance.models.erasures import Erasure, ErasureStatus, NamespaceErasure
from governance.models.metrics import Tally
from governance.models.portal import PortalLink, PortalSession
from governance.models.searches import Search, SearchResult, SkippedAccount
from governance.models.staff import Identity, Invitation, Membership, Role
from governance.models.webhooks import Delivery, DeliveryStatus, EventType, Unannounced, Webhook
