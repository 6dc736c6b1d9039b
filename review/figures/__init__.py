"""The lead's quality figures: agreement, reviewers, problems, the funnel, and every review as CSV."""
