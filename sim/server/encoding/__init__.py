"""Compiled code that writes the responses of every game step in the protobuf wire format."""
