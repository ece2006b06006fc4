from django.db.models.functions import Now

from memory.jobs.running import drain
from memory.models import Job


def run_now(**which):
    """Skips any back-off, and lets any lease run out."""
    Job.objects.filter(**which).update(due_at=Now())
    return drain(**which)


def job(id):
    return Job.objects.get(id=id)
