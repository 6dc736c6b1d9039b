"""What every kind of job shares: filling a prompt, and taking the writer's reply through parse → check → admit."""
