"""Thumbnails and text of uploads.

pip install fastapi python-multipart uvicorn
uvicorn app:app
curl -F upload=@photo.jpg -o thumb.webp 'http://127.0.0.1:8000/thumbnail?width=256'
"""

from typing import Annotated

import glovebox
from fastapi import FastAPI, Query, Request, Response, UploadFile
from fastapi.responses import JSONResponse

app = FastAPI()


@app.post("/thumbnail")
async def thumbnail(upload: UploadFile, width: Annotated[int, Query(ge=1, le=2048)] = 512) -> Response:
    thumb = await glovebox.convert_async(upload, format="webp", width=width)
    return Response(thumb.data, media_type=thumb.media_type)


@app.post("/text")
async def text(upload: UploadFile) -> dict[str, str]:
    return {"text": (await glovebox.text_async(upload)).text}


@app.exception_handler(glovebox.Error)
async def refuse(_: Request, error: glovebox.Error) -> Response:
    return JSONResponse({"kind": error.kind}, 503 if error.transient else 422)
