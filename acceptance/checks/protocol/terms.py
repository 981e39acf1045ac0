from typing import Literal

from acceptance.tables import Table


class ProtocolTerms(Table):
    unused_controls: tuple[Literal["stop", "n", "logprobs"], ...] = ()
    """Controls that your application never sends, which protocol.controls then leaves out."""
