"""OpenAI's chat completions."""

from acceptance.simulator.fronts.chat.dialects import DIALECTS
from acceptance.simulator.fronts.chat.faults import SWITCHES
from acceptance.simulator.fronts.chat.parser import parse
from acceptance.simulator.fronts.chat.writer import ChatWriter, describe, error, frame
from acceptance.simulator.fronts.front import Front

FRONT = Front("/v1/chat/completions", "api-key", DIALECTS, SWITCHES, parse, ChatWriter, error, frame, describe)
