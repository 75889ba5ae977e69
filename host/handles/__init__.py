"""What a host holds: a runtime, a conversation, a requester and a claim."""
