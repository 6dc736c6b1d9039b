"""The digest: counts of unread inbox entries, sent to a lab's chat or mail through Apprise."""
