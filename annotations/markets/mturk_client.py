"""boto3's MTurk client, with its failures sorted into those that did nothing and those that may have."""

from collections.abc import Iterator
from typing import Any

from annotations.domain.ledger import Refused, Unanswered
from annotations.markets.patience import Throttled, patiently

PRODUCTION = "https://mturk-requester.us-east-1.amazonaws.com"
SANDBOX = "https://mturk-requester-sandbox.us-east-1.amazonaws.com"
CLOSED = "AWS closed MTurk for good on 2026-09-30. Prolific and links are the live routes."


class MTurkClient:
    def __init__(self, *, production: bool) -> None:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError

        # Left alone, boto3 would send a bonus again after a dropped connection.
        config = Config(
            retries={"mode": "standard", "total_max_attempts": 1}, connect_timeout=10, read_timeout=30
        )
        try:
            session = boto3.Session(region_name="us-east-1")
            self.client = session.client("mturk", config=config)
            if self.endpoint == PRODUCTION and not production:
                self.client = session.client("mturk", config=config, endpoint_url=SANDBOX)
        except (BotoCoreError, ValueError) as error:
            raise Refused(f"MTurk: {error}") from None

    @property
    def endpoint(self) -> str:
        """An endpoint from AWS's own settings, such as AWS_ENDPOINT_URL_MTURK, is used as it is."""
        return str(self.client.meta.endpoint_url)

    def call(self, operation: str, **arguments: Any) -> dict[str, Any]:
        return patiently(
            lambda: self._call(operation, arguments), reads=operation.startswith(("get_", "list_"))
        )

    def pages(self, operation: str, key: str, **arguments: Any) -> Iterator[dict[str, Any]]:
        page: dict[str, Any] = {}
        while True:
            token = {"NextToken": page["NextToken"]} if page else {}
            page = self.call(operation, MaxResults=100, **arguments, **token)
            yield from page.get(key, ())
            if not page.get("NextToken"):
                return

    def _call(self, operation: str, arguments: dict[str, Any]) -> dict[str, Any]:
        from botocore import exceptions

        try:
            return dict(getattr(self.client, operation)(**arguments))
        except exceptions.ClientError as error:
            code, message = (error.response["Error"].get(name, "") for name in ("Code", "Message"))
            said = f"MTurk: {_without_keys(message) or code}"
            if code == "ThrottlingException":
                raise Throttled(said) from None
            if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise Unanswered(said) from None
            raise Refused(said) from None
        except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError):
            raise Refused("MTurk: there are no AWS credentials. Set them in the environment.") from None
        except exceptions.ParamValidationError as error:
            raise Refused(f"MTurk: {error}") from None
        except exceptions.BotoCoreError:
            raise Unanswered(f"MTurk does not answer at {self.endpoint}.") from None


def _without_keys(message: str) -> str:
    """A complaint about a signature quotes the signed request, key and session token included."""
    quotes_request = "signature" in message.lower() or "credential" in message.lower()
    return "the AWS credentials were not accepted." if quotes_request else message
