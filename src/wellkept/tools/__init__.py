"""The tools that a model is offered, defined once for MCP and the model SDKs."""
