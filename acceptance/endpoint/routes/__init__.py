"""The list of routes."""

from acceptance.endpoint.routes.chat.route import CHAT

DEFAULT_ROUTE = CHAT
