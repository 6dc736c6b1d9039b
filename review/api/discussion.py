from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.enums import Via
from annotation.keys import check_consent, has_seen, reveal
from review.access import find_discussed_item, find_thread, own_assignment
from review.discussion import posting
from review.discussion.reading import Access, check_verdicts_in, comments_for, known_revision
from review.discussion.records import message_records, own_threads, thread_record
from review.enums import Topic
from sombench_core.api import Input, read


class MessageShape(serializers.Serializer):
    id = serializers.CharField()
    at = serializers.DateTimeField()
    own = serializers.BooleanField()
    closed = serializers.ChoiceField(
        [each.value for each in Access if each != Access.OPEN], allow_null=True, help_text="Why it has no text."
    )
    text = serializers.CharField(allow_null=True)
    author = serializers.CharField(required=False)
    procedural = serializers.BooleanField(required=False)


class ThreadShape(serializers.Serializer):
    id = serializers.CharField()
    topic = serializers.ChoiceField(Topic.values)
    item = serializers.CharField(allow_null=True)
    messages = MessageShape(many=True)
    closed = serializers.CharField(allow_null=True, help_text="Set if some message is.")


class ReadingQuery(serializers.Serializer):
    keys = serializers.BooleanField(
        default=False, help_text="Also open messages that expose you, or end your right to correct."
    )


class CommentInput(Input):
    text = serializers.CharField()


class QuestionInput(CommentInput):
    item = serializers.CharField(required=False, allow_null=True)


class ReplyInput(CommentInput):
    procedural = serializers.BooleanField(
        default=False, help_text="Leads: the asker may read it before their verdicts."
    )


@extend_schema(methods=["GET"], responses=inline_serializer("Threads", {"results": ThreadShape(many=True)}))
@extend_schema(methods=["POST"], request=QuestionInput, responses={201: ThreadShape})
@api_view(["GET", "POST"])
def questions(request: Request, assignment_id: str) -> Response:
    """Ask the leads, from any stage; or list what one has sent them from this round."""
    assignment = own_assignment(request, assignment_id)
    if request.method == "GET":
        return Response({"results": own_threads(assignment, via=Via.API)})
    thread = posting.ask(assignment=assignment, **read(QuestionInput, request.data))
    return Response(thread_record(assignment.member, thread, via=Via.API), status=201)


@extend_schema(methods=["GET"], parameters=[ReadingQuery], responses=ThreadShape)
@extend_schema(methods=["POST"], request=ReplyInput, responses={201: ThreadShape})
@api_view(["GET", "POST"])
def thread(request: Request, thread_id: str) -> Response:
    """A question, a skip or a late correction, with its replies. For its author and the leads."""
    member, found = find_thread(request, thread_id)
    if request.method == "GET":
        agreed = read(ReadingQuery, request.query_params)["keys"]
        return Response(thread_record(member, found, via=Via.API, agreed=agreed))
    posting.reply(member=member, thread=found, **read(ReplyInput, request.data))
    return Response(thread_record(member, found, via=Via.API), status=201)


@extend_schema(
    methods=["GET"],
    parameters=[ReadingQuery],
    responses=inline_serializer("Discussion", {"results": MessageShape(many=True)}),
)
@extend_schema(methods=["POST"], request=CommentInput, responses={201: MessageShape})
@api_view(["GET", "POST"])
def discussion(request: Request, item_id: str) -> Response:
    """For the leads, and those who have finished with the item."""
    member, item = find_discussed_item(request, item_id)
    check_verdicts_in(member, [item.pk])
    if request.method == "GET":
        agreed = read(ReadingQuery, request.query_params)["keys"]
        # Even that nobody has written here hints at the item.
        if not has_seen(member.user, known := [known_revision(member, item)]):
            check_consent(member, agreed)
            reveal(viewer=member.user, revision_ids=known, via=Via.API)
        return Response({"results": message_records(member, comments_for(member, item), via=Via.API, agreed=agreed)})
    comment = posting.comment(member=member, item=item, **read(CommentInput, request.data))
    return Response(message_records(member, [comment], via=Via.API)[0], status=201)
