"""The measurements of the protocol. `suite` puts them together."""
