"""What the JSON API takes and gives. The OpenAPI description is made from these."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fairseq_eds.text.tokens import MAX_CHARACTERS

MAX_SENTENCES = 256

Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]


class ParseRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"sentences": ["It rains."]}]}
    )

    sentences: list[Text] = Field(max_length=MAX_SENTENCES, description="each gives one graph")
    model: str | None = Field(None, description="a name from /api/models; by default, the first")
    formats: list[str] | None = Field(
        None, max_length=8, description="the model's formats, or svg; by default, its first"
    )

    @model_validator(mode="after")
    def _is_short_enough(self) -> ParseRequest:
        if sum(map(len, self.sentences)) > MAX_CHARACTERS:
            raise ValueError(f"the sentences may have {MAX_CHARACTERS:,} characters in all")
        return self


class Result(BaseModel):
    input: str
    error: str | None = Field(description="why the sentence was refused, if it was")
    formats: dict[str, str] = Field(description="the graph in each format that was asked for")


class ParseResponse(BaseModel):
    model: str
    results: list[Result]


class Model(BaseModel):
    name: str
    framework: str
    formats: list[str]


class Problem(BaseModel):
    detail: str
