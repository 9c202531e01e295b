"""Replace staff data: `workflow` has the stages, and `preview` and `activation` their jobs."""
