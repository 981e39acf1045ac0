"""OpenAI's chat completions."""

from acceptance.simulator.fronts import Front
from acceptance.simulator.fronts.chat.dialects import DIALECTS
from acceptance.simulator.fronts.chat.faults import SWITCHES
from acceptance.simulator.fronts.chat.parser import parse
from acceptance.simulator.fronts.chat.writer import ChatWriter, error, frame

FRONT = Front("/v1/chat/completions", "api-key", DIALECTS, SWITCHES, parse, ChatWriter, error, frame)
