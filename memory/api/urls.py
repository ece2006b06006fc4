from django.urls import path

from memory.api import account, commits, forgetting, learning, memories, mutes, plans, runs, tools

urlpatterns = [
    # Routes are tried in order, so the busiest come first.
    path("commits", commits.Commits.as_view()),
    path("recall", memories.Recalls.as_view()),
    path("turns", runs.Turns.as_view()),
    path("runs/<uuid:id>/finish", runs.Finishes.as_view()),
    path("runs/<uuid:id>/model-calls", runs.ModelCalls.as_view()),
    path("runs/<uuid:id>/context", runs.Contexts.as_view()),
    path("runs", runs.Runs.as_view()),
    path("commits/batch", commits.CommitBatch.as_view()),
    path("receipts", commits.Receipts.as_view()),
    path("memories", memories.Memories.as_view()),
    path("memories/<uuid:id>", memories.OneMemory.as_view()),
    path("memories/<uuid:id>/revisions", memories.Revisions.as_view()),
    path("memories/<uuid:id>/forget-preview", forgetting.ForgetPreviews.as_view()),
    path("forget-plans", plans.Plans.as_view()),
    path("forget-plans/<uuid:id>", plans.OnePlan.as_view()),
    path("mutes", mutes.Mutes.as_view()),
    path("account", account.AccountSwitches.as_view()),
    path("runs/<uuid:id>", runs.OneRun.as_view()),
    path("runs/<uuid:id>/dispatches", runs.Dispatches.as_view()),
    path("runs/<uuid:id>/intents", runs.Intents.as_view()),
    path("runs/<uuid:id>/projection", runs.Projections.as_view()),
    path("sources", learning.Sources.as_view()),
    path("sources/<uuid:id>", learning.OneSource.as_view()),
    path("candidates", learning.Candidates.as_view()),
    path("tools", tools.Tools.as_view()),
    path("tools/search_memory", tools.SearchMemory.as_view()),
    path("tools/commit_memory", tools.CommitMemory.as_view()),
]
