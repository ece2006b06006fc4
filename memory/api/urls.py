from django.urls import path

from memory.api import commits, memories

urlpatterns = [
    path("commits", commits.Commits.as_view()),
    path("recall", memories.Recalls.as_view()),
    path("commits/batch", commits.CommitBatch.as_view()),
    path("receipts", commits.Receipts.as_view()),
    path("memories", memories.Memories.as_view()),
    path("memories/<uuid:id>", memories.OneMemory.as_view()),
    path("memories/<uuid:id>/revisions", memories.Revisions.as_view()),
]
